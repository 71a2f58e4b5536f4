"""The battle simulator: SMAC without StarCraft II. Its rules are in docs/simulator.md."""

from .battles import Battles, Snapshot, UnitView

__all__ = ["Battles", "Snapshot", "UnitView"]
