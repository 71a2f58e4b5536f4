"""What the real game needs, checked without starting it or importing its client."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata, util
from pathlib import Path

from ..errors import UserError

_SMAC_SOURCE = "git+https://github.com/oxwhirl/smac.git@d6aab33f76abc3849c50463a8592a84f59a5ef84"
_GAME_SOURCE = "https://github.com/Blizzard/s2client-proto#downloads"
_MAPS_SOURCE = "https://github.com/oxwhirl/smac/releases/download/v0.1-beta1/SMAC_Maps.zip"
_CLIENT_IMPORTS = ("absl-py", "portpicker", "protobuf", "s2clientprotocol", "websocket-client")
RELEASES = {69232: "4.6.2", 75689: "4.10"}


def _game_folder() -> Path:
    return Path(os.environ.get("SC2PATH", "~/StarCraftII")).expanduser()


def _newest_build() -> int | None:
    """The one that pysc2 starts."""
    names = (folder.name.removeprefix("Base") for folder in _game_folder().glob("Versions/Base*"))
    return max((int(name) for name in names if name.isdecimal()), default=None)


def _version(package: str) -> tuple[int, ...] | None:
    """Major and minor number."""
    try:
        return tuple(map(int, re.findall(r"\d+", metadata.version(package))[:2]))
    except metadata.PackageNotFoundError:
        return None


def _client_faults() -> Iterator[str]:
    if sys.platform != "linux":
        yield "it runs on Linux only"
    smac = util.find_spec("smac")
    if smac is None:
        yield f"smac is not installed (run `pip install --no-deps {_SMAC_SOURCE}`)"
    elif not any(
        Path(folder, "env", "starcraft2").is_dir() for folder in smac.submodule_search_locations or ()
    ):
        yield (
            "the installed smac is not oxwhirl's, as PyPI's is an unrelated package "
            f"(run `pip uninstall smac`, then `pip install --no-deps {_SMAC_SOURCE}`)"
        )
    if _version("pysc2") != (4, 0):
        yield "pysc2 4.0 is not installed (run `pip install --no-deps pysc2==4.0.0`)"
    if missing := [package for package in _CLIENT_IMPORTS if _version(package) is None]:
        yield f'the client lacks {", ".join(missing)} (run `pip install ".[sc2]"` in the checkout)'
    if (_version("protobuf") or ()) >= (3, 21):
        yield "protobuf is too new for pysc2 (run `pip install 'protobuf<3.21'`)"


def _game_faults() -> Iterator[str]:
    build = _newest_build()
    program = _game_folder() / "Versions" / f"Base{build}" / "SC2_x64"
    if build is None:
        yield (
            f"there is no StarCraft II in {_game_folder()} "
            f"(set SC2PATH to its folder, or unpack the Linux package there from {_GAME_SOURCE})"
        )
    elif not program.is_file():
        yield f"{program} is missing (unpack the game again)"
    elif not os.access(program, os.X_OK):
        yield f"{program} is not executable (run `chmod +x` on it)"


def _map_faults(maps: Iterable[str]) -> Iterator[str]:
    folder = _game_folder() / "Maps" / "SMAC_Maps"
    files = (f"{name}.SC2Map" for name in sorted(set(maps)))
    if missing := [file for file in files if not (folder / file).is_file()]:
        yield f"{folder} lacks {', '.join(missing)} (unpack {_MAPS_SOURCE} in {folder.parent})"


def _refuse(*faults: str) -> None:
    if faults:
        raise UserError(f"backend sc2 cannot start: {'; '.join(faults)}")


def check_installation(maps: Iterable[str]) -> None:
    """Name every missing part, each with its remedy."""
    _refuse(*_client_faults(), *_game_faults(), *_map_faults(maps))


def game_build() -> str:
    """The installed game, such as "4.10 (build 75689)"."""
    build = _newest_build()
    if build is None:
        _refuse(*_client_faults(), *_game_faults())
    return f"{RELEASES[build]} (build {build})" if build in RELEASES else f"build {build}"
