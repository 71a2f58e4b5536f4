"""`aerial train` and `aerial evaluate`. Their input is checked before torch is loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aerial.analysis.evaluations import read_evaluations
from aerial.envs import backend_version
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.envs.errors import UserError, known_name
from aerial.experiment.progress import run_status
from aerial.experiment.run_folder import read_record
from aerial.experiment.settings import COORDINATES, DEC_TIGER, RunSettings, parse_value, resolve
from aerial.workflow import machine
from aerial.workflow.console import progress_bar


def settings_from_options(options: Mapping[str, str | None], assignments: Sequence[str]) -> RunSettings:
    typed = {name: value for name, value in options.items() if value is not None}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not {assignment!r}")
        name = known_name(key, RunSettings.model_fields, "setting")
        if name in COORDINATES:
            raise UserError(f"give {name} as --{name}, not through --set")
        if name in typed:
            raise UserError(f"{name} is given twice")
        typed[name] = value.strip()
    return resolve(typed)


def train_run(
    settings: RunSettings, folder: Path, device: str, checkpoint_seconds: float, memory_mb: int | None
) -> None:
    if run_status(folder).state != "done":
        machine.check_memory(settings, memory_mb or machine.memory_mb())
    from aerial.algorithms.run import Stopped, train

    total = settings.steps
    try:
        with progress_bar(f"{settings.algorithm} on {settings.env}", "steps") as show:
            train(settings, folder, device, checkpoint_seconds, lambda steps: show(min(steps, total), total))
    except Stopped as stop:
        raise SystemExit(f"{folder}: {stop}") from None
    log = read_evaluations(folder)
    score = f"return {log['return'][-1]:.4f}"
    if settings.env != DEC_TIGER:
        score = f"win rate {log['win_rate'][-1]:.4f}, {score} ({BACKEND_LABELS[settings.backend]})"
    print(f"Finished: {folder}\nLast evaluation: {score}")


def evaluate_policy(folder: Path, options: Mapping[str, str | None], episodes: int, gif: Path | None) -> None:
    record = read_record(folder)
    given = {name: parse_value(name, value) for name, value in options.items() if value is not None}
    run = record.settings.model_copy(update=given)
    if gif and (run.env == DEC_TIGER or run.backend != "sim"):
        raise UserError("--gif draws simulated battles only: it needs a SMAC map and --backend sim")
    if gif:
        from aerial.paper_figures.battle_gif import check_gif_path, write_gif

        check_gif_path(gif)
    from aerial.algorithms.trained_policy import evaluate_run, record_battle

    outcome = evaluate_run(folder, run.phi, run.k, run.backend, episodes, run.seed)
    if run.env == DEC_TIGER:
        print(f"{run.algorithm} on {run.env}, exact")
    else:
        backend = BACKEND_LABELS[run.backend]
        played = f"{episodes:,} episode{'s' * (episodes > 1)}"
        print(f"{run.algorithm} on {run.env} ({backend}), phi {run.phi:g}, K {run.k}, {played}")
        print(f"win rate  {outcome.win_rate:.4f}")
    print(f"return    {outcome.mean_return:.4f}")
    print(f"length    {outcome.length:.2f}")
    version = backend_version(run.env, run.backend)
    if run.backend == record.settings.backend and version != record.backend_version:
        print(f"It was trained on version {record.backend_version} of its backend, and played on {version}.")
    if gif:
        write_gif(run.env, record_battle(folder, run.phi, run.k, run.seed), gif)
        print(f"Battle: {gif}")
