import shutil
import sys

import pytest

from aerial.envs import backend_version, make_smac
from aerial.envs.errors import UserError
from aerial.envs.sc2.installation import check_installation


@pytest.fixture
def packages(tmp_path, monkeypatch):
    """The only folder on Python's path, with what the check looks for in a whole installation."""
    folder = tmp_path / "packages"
    (folder / "smac" / "env" / "starcraft2").mkdir(parents=True)
    install(folder, "pysc2", "4.0.0")
    install(folder, "protobuf", "3.20.3")
    for name in ("absl_py", "portpicker", "s2clientprotocol", "websocket_client"):
        install(folder, name, "1.0")
    monkeypatch.setattr(sys, "path", [str(folder), *(path for path in sys.path if "-packages" not in path)])
    monkeypatch.delitem(sys.modules, "smac", raising=False)
    return folder


def install(folder, name, version):
    record = folder / f"{name}.dist-info"
    record.mkdir(exist_ok=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")


def complaint(maps=("3m",)):
    with pytest.raises(UserError) as refusal:
        check_installation(maps)
    assert "\n" not in str(refusal.value)
    return str(refusal.value)


def test_a_whole_installation_passes_without_starting_the_game(packages, game_folder):
    check_installation(["3m", "3s5z"])
    assert not (game_folder / "pids").exists()


def test_every_missing_part_is_named_at_once_with_its_remedy(packages, tmp_path, monkeypatch):
    shutil.rmtree(packages)
    monkeypatch.setenv("SC2PATH", str(tmp_path / "nowhere"))
    message = complaint()
    for part in (
        "pip install --no-deps git+https://github.com/oxwhirl/smac.git",
        "--no-deps pysc2==4.0.0",
        'portpicker, protobuf, s2clientprotocol, websocket-client (run `pip install ".[sc2]"`',
        "SC2PATH",
        "Maps.zip",
    ):
        assert part in message
    for start in (lambda: backend_version("3m", "sc2"), lambda: make_smac("3m", backend="sc2")):
        with pytest.raises(UserError, match=r"there is no StarCraft II in .*nowhere"):
            start()


def test_the_unrelated_smac_from_pypi(packages, game_folder):
    shutil.rmtree(packages / "smac" / "env")
    assert "pip uninstall smac" in complaint()


@pytest.mark.parametrize(
    ("name", "version", "remedy"),
    [("protobuf", "7.37.1", "protobuf<3.21"), ("pysc2", "3.0.0", "pysc2==4.0.0")],
)
def test_a_wrong_version(packages, game_folder, name, version, remedy):
    install(packages, name, version)
    assert remedy in complaint()


def test_a_game_that_is_partly_unpacked(packages, game_folder):
    program = game_folder / "Versions" / "Base75689" / "SC2_x64"
    program.chmod(0o644)
    assert "chmod +x" in complaint()
    program.unlink()
    assert "SC2_x64 is missing" in complaint()


def test_only_the_missing_maps_are_named(packages, game_folder):
    (game_folder / "Maps" / "SMAC_Maps" / "8m.SC2Map").unlink()
    assert "lacks 8m.SC2Map (" in complaint(["3m", "8m", "8m"])


def test_the_build_is_the_newest_one_installed(game_folder):
    (game_folder / "Versions" / "Base69232").mkdir()
    assert backend_version("3m", "sc2") == "4.10 (build 75689)"
    (game_folder / "Versions" / "Base100001").mkdir()
    assert backend_version("3m", "sc2") == "build 100001"
