"""`aerial evaluate`. Its input is checked before torch is loaded."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aerial.envs import backend_version, env_spec
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import POLICY, RECORD, RunRecord, read_record
from aerial.experiment.settings import DEC_TIGER, RunSettings, parse_value, resolve
from aerial.workflow.console import table

if TYPE_CHECKING:
    from aerial.algorithms.evaluation import Outcome


def evaluate_policy(
    source: Path,
    options: Mapping[str, Sequence[str]],
    episodes: int,
    gif: Path | None = None,
    save_agent: Path | None = None,
) -> None:
    """`source` is a run folder or a PyMARL network. Every combination of the `options` is played."""
    record = _record_of(source, has_env=bool(options.get("env")))
    cases = _combinations(record, options)
    first = cases[0]
    gifs = _gif_paths(gif, cases) if gif else []
    from aerial.algorithms.policy_file import load_policy
    from aerial.algorithms.pymarl_agent import load_pymarl_agent, save_pymarl_agent
    from aerial.algorithms.trained_policy import play, record_battle

    agent, unread = (load_policy(source), "") if record else load_pymarl_agent(source, first.env)
    if save_agent:
        save_pymarl_agent(save_agent, agent, env_spec(first.env))
    outcomes = [play(agent, case, episodes) for case in cases]
    print(_describe(record.settings.algorithm if record else source.name, cases, outcomes))
    if unread:
        print(f"By its size, the network does not read the agent's {unread}.")
    version = backend_version(first.env, first.backend)
    if record and first.backend == record.settings.backend and version != record.backend_version:
        print(f"It was trained on version {record.backend_version} of its backend, and played on {version}.")
    for path, case in zip(gifs, cases, strict=False):
        from aerial.paper_figures.battle_gif import write_gif

        write_gif(case.env, record_battle(agent, case), path)
        print(f"Battle: {path}")
    if save_agent:
        print(f"PyMARL network: {save_agent}")


def _record_of(source: Path, has_env: bool) -> RunRecord | None:
    """None for a PyMARL network."""
    if source.is_dir() or not (source.exists() or has_env):
        return read_record(source)
    if not source.exists():
        raise UserError(f"{source} does not exist")
    if source.name in (POLICY, RECORD):
        raise UserError(f"give the run's folder, {source.parent}, not its {source.name}")
    if not has_env:
        raise UserError(f"{source} does not say which map it plays: add --env MAP")
    return None


def _combinations(record: RunRecord | None, options: Mapping[str, Sequence[str]]) -> list[RunSettings]:
    """What is not given is as in the run's training, or plain SMAC for a PyMARL network."""
    trained: dict[str, Any] = (
        record.settings.model_dump(include={"env", "backend", "phi", "k"}) if record else {}
    )
    values = {name: [value] for name, value in trained.items()}
    for name, typed in options.items():
        if typed:
            values[name] = list(dict.fromkeys(parse_value(name, each) for each in typed))
    if record and values["env"] != [trained["env"]]:
        raise UserError(f"this run was trained on {trained['env']}, and plays only there: leave out --env")
    # Playing reads no setting of an algorithm, so the run's own need not be in the registry.
    return [
        resolve(dict(zip(values, chosen, strict=True), algorithm="qmix"))
        for chosen in itertools.product(*values.values())
    ]


def _gif_paths(gif: Path, cases: Sequence[RunSettings]) -> list[Path]:
    if cases[0].env == DEC_TIGER or cases[0].backend != "sim":
        raise UserError("--gif draws simulated battles only: it needs a SMAC map and --backend sim")
    from aerial.paper_figures.battle_gif import check_gif_path

    paths = [gif]
    if len(cases) > 1:
        paths = [gif.parent / f"{gif.stem}-phi{case.phi}-k{case.k}{gif.suffix or '.gif'}" for case in cases]
    for path in paths:
        check_gif_path(path)
    return paths


def _describe(name: str, cases: Sequence[RunSettings], outcomes: Sequence["Outcome"]) -> str:
    first, episodes = cases[0], outcomes[0].episodes
    labels = "win rate", "return", "length"
    scores = [
        ("" if win_rate is None else f"{win_rate:.4f}", f"{mean_return:.4f}", f"{length:.2f}")
        for win_rate, mean_return, length, _ in outcomes
    ]
    where = f"{name} on {first.env} ({BACKEND_LABELS[first.backend]})"
    played = f"{episodes:,} episode{'s' * (episodes > 1)}"
    if len(cases) > 1:
        rows = [(f"{case.phi:g}", str(case.k), *score) for case, score in zip(cases, scores, strict=True)]
        return f"{where}, {played} each\n{table([('phi', 'K', *labels), *rows])}"
    title = f"{where}, phi {first.phi:g}, K {first.k}, {played}"
    if first.env == DEC_TIGER:
        title = f"{name} on {first.env}, exact"
    lines = [f"{label:10}{score}" for label, score in zip(labels, scores[0], strict=True) if score]
    return "\n".join([title, *lines])
