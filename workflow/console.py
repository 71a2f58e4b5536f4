"""What users see in the terminal: one-line errors, progress bars and plain tables."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from aerial.envs.errors import UserError
from aerial.experiment.progress import ERROR_PREFIX


@contextmanager
def errors_as_one_line(status: int = 1) -> Iterator[None]:
    """Bad input and a refusing file system end the program with their cause and no traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print(ERROR_PREFIX + " ".join(cause.splitlines()), file=sys.stderr)
        raise SystemExit(status) from None


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `show(done, total)`. In a log, the bar becomes a line for each tenth."""
    if not sys.stderr.isatty():
        tenths_shown = -1

        def log(done: int, total: int) -> None:
            nonlocal tenths_shown
            if 10 * done // total > tenths_shown:
                tenths_shown = 10 * done // total
                print(f"{label}: {done:,} of {total:,} {unit}", file=sys.stderr, flush=True)

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns, console=console, refresh_per_second=2, speed_estimate_period=3600
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Names on the left, numbers on the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]).rstrip()
        for name, *cells in rows
    )


def duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.{0 if seconds >= 36_000 else 1}f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 60 else f"{seconds:.0f} s"
