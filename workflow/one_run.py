"""`aerial train`. Its input is checked before torch is loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aerial.analysis.evaluations import read_evaluations
from aerial.analysis.selection import DAMAGE_REMEDY, damage
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.envs.errors import UserError, known_name
from aerial.experiment.progress import run_status
from aerial.experiment.settings import COORDINATES, DEC_TIGER, RunSettings, resolve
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
    if cause := damage(folder):
        raise UserError(f"{cause}. {DAMAGE_REMEDY}")
    log = read_evaluations(folder)
    score = f"return {log['return'][-1]:.4f}"
    if settings.env != DEC_TIGER:
        score = f"win rate {log['win_rate'][-1]:.4f}, {score} ({BACKEND_LABELS[settings.backend]})"
    print(f"Finished: {folder}\nLast evaluation: {score}")
