"""Each battle's own random numbers."""

from aerial.envs.battle.records import Battle, inlined
from aerial.envs.splitmix import STRIDE, fraction_of


@inlined
def uniform(battle: Battle) -> float:
    battle.random_state += STRIDE
    return fraction_of(battle.random_state)
