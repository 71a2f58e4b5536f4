"""Each battle's own random numbers."""

from ..splitmix import STRIDE, fraction_of
from .records import Battle, inlined


@inlined
def uniform(battle: Battle) -> float:
    battle.random_state += STRIDE
    return fraction_of(battle.random_state)
