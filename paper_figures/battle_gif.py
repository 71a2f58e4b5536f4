"""A battle as an animated GIF."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from aerial.envs.battle import Snapshot
from aerial.envs.errors import UserError
from aerial.envs.maps import BattleMap, load_map
from aerial.experiment.outputs import check_replaceable
from aerial.paper_figures import battle_picture as picture
from aerial.paper_figures.style import MUTED

_HEADER_CELLS = 1.4
_DPI = 100
_FRAMES_PER_STEP = 2
_FRAME_MILLISECONDS = 90
_END_MILLISECONDS = 1500
_COLOURS = 64
_COMMENT = b"A battle drawn by aerial-suite"


def _part_way(before: Snapshot, after: Snapshot, share: float) -> Snapshot:
    """Units on their way from one step to the next, and the shots between the two."""
    units = tuple(
        old._replace(x=old.x + share * (new.x - old.x), y=old.y + share * (new.y - old.y))
        for old, new in zip(before.units, after.units, strict=True)
    )
    return after._replace(units=units)


def _moments(snapshots: Sequence[Snapshot]) -> Iterator[tuple[int, Snapshot]]:
    for step, snapshot in enumerate(snapshots):
        if step:
            for frame in range(1, _FRAMES_PER_STEP):
                yield step, _part_way(snapshots[step - 1], snapshot, frame / _FRAMES_PER_STEP)
        yield step, snapshot._replace(shots=())


def _frames(battle: BattleMap, snapshots: Sequence[Snapshot]) -> Iterator[Image.Image]:
    west, east, south, north = picture.field_of_view(battle)
    width, height = east - west, north - south + _HEADER_CELLS
    figure = Figure((width * picture.PIXELS_PER_CELL / _DPI, height * picture.PIXELS_PER_CELL / _DPI), _DPI)
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1 - _HEADER_CELLS / height))
    picture.draw_terrain(axes, battle)
    header = 1 - _HEADER_CELLS / height / 2
    figure.text(0.5 / width, header, f"{battle.name} (simulator)", va="center", size=9)
    clock, allies, enemies = (
        figure.text(1 - cells / width, header, "", va="center", size=9, color=colour)
        for cells, colour in ((12, MUTED), (8.4, picture.ALLY_COLOUR), (4.4, picture.ENEMY_COLOUR))
    )
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    for step, moment in _moments(snapshots):
        sides = [unit.is_ally for unit in moment.units if unit.hp > 0]
        clock.set_text(f"step {step}")
        allies.set_text(f"agents {sides.count(True)}")
        enemies.set_text(f"enemies {sides.count(False)}")
        drawn = [*picture.draw_units(axes, moment), picture.draw_shots(axes, moment)]
        drawn.append(picture.draw_health_bars(axes, moment))
        canvas.restore_region(background)
        for artist in (*drawn, clock, allies, enemies):
            figure.draw_artist(artist)
        for artist in drawn:
            artist.remove()
        yield Image.frombytes("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def check_gif_path(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ""):
        raise UserError(f"{path} would hold a GIF: end its name with .gif")
    check_replaceable(path, b"GIF89a.*" + _COMMENT, "a GIF")


def write_gif(map_name: str, snapshots: Sequence[Snapshot], path: Path) -> None:
    """`snapshots`: the battle after its reset and after each step."""
    check_gif_path(path)
    frames = [
        frame.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
        for frame in _frames(load_map(map_name), snapshots)
    ]
    durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_END_MILLISECONDS]
    path.parent.mkdir(parents=True, exist_ok=True)
    frames[0].save(
        path, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, comment=_COMMENT
    )
