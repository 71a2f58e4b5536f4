"""What a Sacred run played on: the game or this suite's simulator, and which version."""

import re
from dataclasses import dataclass
from pathlib import Path

from ....envs.catalogue import BACKENDS, UNRECORDED
from ....envs.errors import UserError, known_name
from ....envs.sc2.installation import RELEASES
from .files import CONSOLE, console_start

# The game's first line of output, and the program in pysc2's command line.
_BUILD_IN_CONSOLE = re.compile(rb"Version: B([0-9]{5,6})\b|Versions[/\\]+Base([0-9]{5,6})[/\\]+SC2")
_BUILD = re.compile(r"(?:^b|base|build |[0-9]\.)([0-9]{5,6})\)?$", re.IGNORECASE)
_RELEASE = re.compile(r"[0-9]+(\.[0-9]+){1,3}")


@dataclass(frozen=True)
class Backend:
    name: str = UNRECORDED
    version: str = UNRECORDED

    def filled_from(self, other: Backend) -> Backend:
        """What this leaves open is taken from `other`, unless that speaks of another backend."""
        agrees = self.name == UNRECORDED or (self.name == other.name and self.version == UNRECORDED)
        return other if agrees else self

    def __str__(self) -> str:
        return f"backend {self.name}" + ("" if self.name == UNRECORDED else f", version {self.version}")


def game_release(spelt: str) -> str:
    """One name for each version, so that 4.10, 4.10.0 and B75689 are pooled."""
    if build := _BUILD.search(spelt):
        return RELEASES.get(int(build[1]), f"build {build[1]}")
    if _RELEASE.fullmatch(spelt):
        return re.sub(r"^([0-9]+\.[0-9]+)\.0$", r"\1", spelt)
    return UNRECORDED if spelt == "latest" else spelt


def stated_backend(name: str | None, game_version: str | None) -> Backend:
    """What the user says of the logs that do not say."""
    name = None if name is None else known_name(name, BACKENDS, "backend")
    if game_version is None:
        return Backend(name or UNRECORDED)
    if not (_RELEASE.fullmatch(game_version) or _BUILD.search(game_version)):
        raise UserError(f"the game's version is written as 4.10, 4.6.2 or B75689, not {game_version!r}")
    if name == "sim":
        raise UserError("--game-version is StarCraft II's, so it does not go with --backend sim")
    return Backend("sc2", game_release(game_version))


def stamped_backend(stamp: dict[str, str]) -> Backend:
    name, version = known_name(stamp["backend"], BACKENDS, "backend"), stamp["version"]
    if not re.fullmatch(r"[0-9a-z .+()]{1,120}", version):
        raise UserError(f"the log names its environment's version as {version!r:.60}, which is none")
    return Backend(name, game_release(version) if name == "sc2" else version)


def console_backend(folder: Path) -> Backend:
    match = _BUILD_IN_CONSOLE.search(console_start(folder / CONSOLE))
    return Backend("sc2", game_release(f"B{int(match[1] or match[2])}")) if match else Backend()
