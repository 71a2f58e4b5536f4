"""`aerial evaluate`. Its input is checked before torch is loaded."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..envs import backend_version, env_spec
from ..envs.catalogue import BACKEND_LABELS
from ..envs.errors import UserError
from ..experiment.run_folder import OWN_ORIGIN, POLICY, RECORD, RunRecord, read_record
from ..experiment.settings import DEC_TIGER, RunSettings, parse_value, resolve
from .console import table

if TYPE_CHECKING:
    from ..algorithms.evaluation import Outcome

_PYMARL_FILE = "agent.th"


def evaluate_policy(
    source: Path,
    options: Mapping[str, Sequence[str]],
    episodes: int,
    gif: Path | None = None,
    save_agent: Path | None = None,
    heat_map: Path | None = None,
) -> None:
    """`source` is a run folder or a PyMARL network. Every combination of the `options` is played."""
    if (source / _PYMARL_FILE).exists() and not (source / RECORD).exists():
        source /= _PYMARL_FILE
    record = _record_of(source, has_env=bool(options.get("env")))
    cases = _combinations(record, options)
    first = cases[0]
    gifs = _gif_paths(gif, cases) if gif else []
    if heat_map:
        if len(cases) == 1:
            raise UserError("--heat-map draws a grid: repeat --phi or --k, as in --phi 0 --phi 0.15")
        from ..paper_figures.heat_map import check_heat_map_path, write_heat_map

        check_heat_map_path(heat_map)
    from ..algorithms.policy_file import load_policy
    from ..algorithms.pymarl_agent import load_pymarl_agent, save_pymarl_agent
    from ..algorithms.trained_policy import play, record_battle

    agent, unread = (load_policy(source), "") if record else load_pymarl_agent(source, first.env)
    if save_agent:
        save_pymarl_agent(save_agent, agent, env_spec(first.env))
    outcomes = [play(agent, case, episodes) for case in cases]
    title = _title(record.settings.algorithm if record else source.name, cases, episodes)
    print(title, _scores(cases, outcomes), sep="\n")
    if unread:
        print(f"By its size, the network does not read the agent's {unread}.")
    version = backend_version(first.env, first.backend, bool(first.phi or first.k))
    if record and first.backend == record.settings.backend and version != record.backend_version:
        print(f"It was trained on version {record.backend_version} of its backend, and played on {version}.")
    for path, case in zip(gifs, cases, strict=False):
        from ..paper_figures.battle_gif import write_gif

        write_gif(case.env, record_battle(agent, case), path)
        print(f"Battle: {path}")
    if heat_map:
        cells = [(case.phi, case.k, *outcome[:2]) for case, outcome in zip(cases, outcomes, strict=True)]
        write_heat_map(title, cells, heat_map)
        print(f"Heat map: {heat_map}")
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
    if record and record.origin != OWN_ORIGIN:
        raise UserError(f"this run was imported from {record.origin}: give its {_PYMARL_FILE} and --env")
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
    from ..paper_figures.battle_gif import check_gif_path

    paths = [gif]
    if len(cases) > 1:
        paths = [
            gif.parent / f"{gif.stem}-phi{_number(case.phi)}-k{case.k}{gif.suffix or '.gif'}"
            for case in cases
        ]
    for path in paths:
        check_gif_path(path)
    return paths


def _number(value: float) -> str:
    """Every digit, so that two values never look alike."""
    return repr(value).removesuffix(".0")


def _title(name: str, cases: Sequence[RunSettings], episodes: int) -> str:
    first = cases[0]
    if first.env == DEC_TIGER:
        return f"{name} on {first.env}, exact"
    where = f"{name} on {first.env} ({BACKEND_LABELS[first.backend]})"
    played = f"{episodes:,} episode{'s' * (episodes > 1)}"
    if len(cases) > 1:
        return f"{where}, {played} each"
    return f"{where}, phi {_number(first.phi)}, K {first.k}, {played}"


def _scores(cases: Sequence[RunSettings], outcomes: Sequence[Outcome]) -> str:
    labels = "win rate", "return", "length"
    scores = [
        ("" if win_rate is None else f"{win_rate:.4f}", f"{mean_return:.4f}", f"{length:.2f}")
        for win_rate, mean_return, length, _ in outcomes
    ]
    if len(cases) == 1:
        return "\n".join(
            f"{label:10}{score}" for label, score in zip(labels, scores[0], strict=True) if score
        )
    rows = [(_number(case.phi), str(case.k), *score) for case, score in zip(cases, scores, strict=True)]
    return table([("phi", "K", *labels), *rows])
