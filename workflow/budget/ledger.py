"""What a config's jobs have spent, in a file that they all draw on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from ...envs.errors import UserError
from ...experiment.run_folder import write_atomically

LEDGER = "AERIAL_LEDGER"
"""The environment variable that gives the jobs its path."""


class Account(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    budget_seconds: float
    spent_seconds: float
    """Includes what running jobs have paid ahead."""
    lease_seconds: float
    """How far ahead a job pays."""
    overhead_seconds: float = 0
    """What a job pays for the time that it holds its core before and after the training."""

    @property
    def seconds_left(self) -> float:
        return max(0, self.budget_seconds - self.spent_seconds)


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> Account:
        try:
            return Account.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return Account(budget_seconds=0, spent_seconds=0, lease_seconds=0)
        except ValidationError as error:
            raise UserError(
                f"{self.path} is damaged ({error.errors()[0]['msg']}). "
                "Restore it, or delete it to count the budget from 0 again"
            ) from None

    @contextmanager
    def editing(self) -> Iterator[Account]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            yield (account := self.read())
            with write_atomically(self.path) as file:
                file.write(account.model_dump_json(indent=2).encode() + b"\n")

    def draw(self, seconds: float) -> float:
        """As many of them as are left. A negative number gives seconds back."""
        with self.editing() as account:
            granted = min(seconds, account.seconds_left)
            account.spent_seconds = max(0, account.spent_seconds + granted)
        return granted
