import pytest

from aerial.analysis.budget import needs
from aerial.experiment import machine_speed


@pytest.fixture(autouse=True)
def reference_machine(monkeypatch):
    """Costs that do not depend on what has been timed here."""
    monkeypatch.setattr(machine_speed, "slowdown", lambda _: 1)
    needs._planner.cache_clear()
    yield
    needs._planner.cache_clear()
