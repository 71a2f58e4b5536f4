"""The colossus's two beams, which sweep a line across its target from opposite ends."""

from .damage import hit_later
from .geometry import direction
from .records import LOOPS_PER_SECOND, Battle, Unit, inlined, kernel
from .targeting import opponents

N_SAMPLES = 11
SAMPLE_SPACING = 0.25
SAMPLE_RADIUS = 0.15
SAMPLE_INTERVAL = 0.0227 * LOOPS_PER_SECOND
BURN_DELAY = 4  # no shorter than the sweep, so a pending burn marks a unit that the beam has touched


@inlined
def start_sweep(unit: Unit, target: Unit) -> None:
    unit.beam_x, unit.beam_y = target.x, target.y
    unit.beam_dx, unit.beam_dy = direction(unit.y - target.y, target.x - unit.x)
    unit.sweep_age = 1


@inlined
def _burn_once(battle: Battle, shooter: int, target: int, beam: int) -> None:
    for index in range(battle.n_pending):
        pending = battle.pending[index]
        if pending.target == target and pending.shooter == shooter and pending.beam == beam:
            return
    hit_later(battle, shooter, target, BURN_DELAY, beam)


@kernel
def sweep(battle: Battle, shooter: int) -> None:
    """One loop's part of the sweep."""
    unit = battle.units[shooter]
    first_sample = int((unit.sweep_age - 1) / SAMPLE_INTERVAL)
    end_sample = min(int(unit.sweep_age / SAMPLE_INTERVAL), N_SAMPLES)
    unit.sweep_age = unit.sweep_age + 1 if end_sample < N_SAMPLES else 0
    first, end = opponents(battle, unit)
    for target in range(first, end):
        other = battle.units[target]
        dx, dy = other.x - unit.beam_x, other.y - unit.beam_y
        along, across = dx * unit.beam_dx + dy * unit.beam_dy, dx * unit.beam_dy - dy * unit.beam_dx
        room = (other.radius + SAMPLE_RADIUS) ** 2 - across * across
        if other.hp > 0 and room >= 0:
            for sample in range(first_sample, end_sample):
                for beam in (-1, 1):
                    if (along - beam * (sample - N_SAMPLES // 2) * SAMPLE_SPACING) ** 2 <= room:
                        _burn_once(battle, shooter, target, beam)
