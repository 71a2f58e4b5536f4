"""A run's two csv logs, and their copy for TensorBoard."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from aerial.experiment.run_folder import (
    EVALUATION_COLUMNS,
    EVALUATIONS,
    TRAINING_COLUMNS,
    TRAINING_METRICS,
    write_atomically,
)

type Row = Mapping[str, float | None]

_COLUMNS = {EVALUATIONS: EVALUATION_COLUMNS, TRAINING_METRICS: TRAINING_COLUMNS}


def _text(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.7g}"


def as_logged(value: float | None) -> float | None:
    return None if value is None else float(_text(value))


def _append(path: Path, content: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
    except OSError as error:
        error.filename = str(path)  # A write that fails names no file.
        raise


class Logbook:
    def __init__(self, folder: Path, lines: dict[str, list[str]], first_step: int) -> None:
        """`lines` lives in the checkpoint. Whatever a killed attempt logged beyond it is dropped."""
        self._folder, self._lines = folder, lines
        for name, columns in _COLUMNS.items():
            lines.setdefault(name, [",".join(columns) + "\n"])
        self.write_whole()
        self._board = None
        with suppress(ImportError):  # an optional extra
            from . import board

            self._board, self._events = board, folder / "tensorboard" / board.file_name()
            self._events.parent.mkdir(exist_ok=True)
            _append(self._events, board.opening(first_step))

    def write_whole(self) -> None:
        for name, lines in self._lines.items():
            with write_atomically(self._folder / name) as file:
                file.write("".join(lines).encode())

    def add(self, name: str, row: Row) -> None:
        line = ",".join(_text(row[column]) for column in _COLUMNS[name]) + "\n"
        _append(self._folder / name, line.encode())
        self._lines[name].append(line)
        if self._board:
            values = {
                f"{Path(name).stem}/{column}": value
                for column, value in row.items()
                if value is not None and column != "step"
            }
            _append(self._events, self._board.scalars(int(row["step"] or 0), values))
