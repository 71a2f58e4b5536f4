"""The tables and pictures that need no training runs."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from aerial.envs.battle import Snapshot, UnitView
from aerial.envs.maps import MAP_NAMES, load_map
from aerial.paper_figures import figure1, figure2, model_items, table2
from aerial.paper_figures.battle_gif import write_gif
from aerial.paper_figures.battle_picture import ALLY_COLOUR, ENEMY_COLOUR, draw_terrain
from aerial.paper_figures.style import new_figure

# Phan et al., arXiv:2301.01649, Table 2.
PAPER_TABLE_2 = [
    ["listen", "listen", -2, -2, -2],
    ["listen", "open left", -101, 9, -46],
    ["listen", "open right", 9, -101, -46],
    ["open left", "listen", -101, 9, -46],
    ["open left", "open left", -50, 20, -15],
    ["open left", "open right", -100, -100, -100],
    ["open right", "listen", 9, -101, -46],
    ["open right", "open left", -100, -100, -100],
    ["open right", "open right", 20, -50, -15],
]


def test_table_2_equals_the_papers(tmp_path):
    table2.write(tmp_path)
    ours_beside_papers = [[*row, *row[2:]] for row in PAPER_TABLE_2]
    assert pd.read_csv(tmp_path / "table2.csv").to_numpy().tolist() == ours_beside_papers
    text = (tmp_path / "table2.md").read_text(encoding="utf-8")
    assert "| listen | listen | −2 | −2 | **−2** |" in text and "Every value equals the paper's" in text


def test_kept_items_are_made_again_after_an_edit_or_damage_and_only_then(tmp_path, monkeypatch):
    source, out, made, write = tmp_path / "code" / "units.toml", tmp_path / "out", [], table2.write
    source.parent.mkdir()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(model_items, "_SOURCES", [source.parent])
    monkeypatch.setattr(model_items, "ITEMS_FROM_MODELS", ["table2"])
    monkeypatch.setattr(table2, "write", lambda folder: made.append(write(folder)))

    def report(code):
        source.write_text(code)
        model_items.write_model_items(out)
        files = {file.name: file.read_bytes() for file in out.iterdir()}
        for file in out.iterdir():
            file.unlink()
        return files, len(made)

    files, _ = report("damage = 6")
    assert [report("damage = 6"), report("damage = 9")] == [(files, 1), (files, 2)]
    for kept in tmp_path.glob("figures/*.zip"):
        kept.write_bytes(kept.read_bytes().replace(b"listen", b"LISTEN"))
    assert report("damage = 9") == (files, 3)


def test_figure_1_lies_inside_its_page(tmp_path):
    figure1.write(tmp_path)
    grey = np.array(Image.open(tmp_path / "figure1.png").convert("L"))
    assert (grey < 128).mean() > 0.01
    assert (grey[[0, -1]] == 255).all() and (grey[:, [0, -1]] == 255).all()


def test_principal_components_of_a_cross():
    points = np.array([[3, 4, 0], [-3, -4, 0], [0, 0, 1], [0, 0, -1]], np.float32) + 10
    components, shares = figure2.principal_components(points)
    np.testing.assert_allclose(components, [[5, 0], [-5, 0], [0, 1], [0, -1]], atol=1e-9)
    assert shares == pytest.approx([25 / 26, 1 / 26])


def test_figure_2_shows_one_start_in_smac_and_many_in_messy_smac(tmp_path, monkeypatch):
    monkeypatch.setattr(figure2, "EPISODES", 50)
    figure2.write(tmp_path)
    data = pd.read_csv(tmp_path / "figure2.csv")
    starts = data[data["step"] == 0].groupby(["map", "k"])["component_1"].std().unstack()
    assert starts.index.tolist() == ["10m_vs_11m", "3s_vs_5z"]
    assert (starts[0] < 1e-3).all() and (starts[10] > 0.5).all()
    assert sorted(set(data["step"])) == [0, 1, 2, 3, 4]
    assert "simulator" in (tmp_path / "figure2.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("map_name", {load_map(name).terrain: name for name in MAP_NAMES}.values())
def test_walls_are_dark_and_the_ground_is_light(map_name):
    axes, battle = new_figure().subplots(), load_map(map_name)
    draw_terrain(axes, battle)
    dark = axes.images[0].get_array()[::-1].mean(axis=-1) < 0.5
    dark_share = dark.reshape(32, 20, 32, 20).mean(axis=(1, 3))
    expected = [[{"#": 1, "/": 0.5, "\\": 0.5}.get(cell, 0) for cell in row] for row in battle.terrain]
    np.testing.assert_allclose(dark_share, expected, atol=0.05)


def duel(ally_hp, enemy_hp, shots=()):
    ally = UnitView("marine", True, 10, 16, ally_hp, 0, 0)
    return Snapshot((ally, ally._replace(is_ally=False, x=15, hp=enemy_hp)), shots)


def test_the_gif_shows_units_health_and_shots(tmp_path):
    path = tmp_path / "new folder" / "battle.gif"
    write_gif("3m", [duel(45, 45)], path)  # To be replaced.
    write_gif("3m", [duel(45, 45), duel(45, 10, ((0, 1),)), duel(45, 0), duel(0, 0)], path)
    frames = []
    with Image.open(path) as gif:
        for index in range(gif.n_frames):
            gif.seek(index)
            frames.append(np.array(gif.convert("RGB"), int)[30:])  # Below the line of text.

    def area(frame, colour):
        return (np.abs(frames[frame] - ImageColor.getrgb(colour)).max(axis=-1) < 30).sum()

    start, shooting, hurt, killed, all_dead = 0, 1, 2, 4, 6
    between_the_units = np.s_[:, 200:240]
    assert len(frames) == 7
    assert np.abs(frames[shooting] - frames[start])[between_the_units].max() > 50
    assert area(start, "#009E73") > area(hurt, "#009E73") > 0
    assert area(hurt, ENEMY_COLOUR) > 0 == area(killed, ENEMY_COLOUR)
    assert area(killed, ALLY_COLOUR) > 0 == area(all_dead, ALLY_COLOUR)
