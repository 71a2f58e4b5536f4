"""SMAC's client, changed only in how it starts and loses the game."""

import ctypes
import os
import signal
import subprocess
from typing import Any
from unittest import mock

import websocket
from pysc2.lib import protocol, remote_controller, sc_process
from smac.env import StarCraft2Env

from ..interface import EpisodeLost

_PR_SET_PDEATHSIG = 1
_LAUNCH_FAILURES = (
    protocol.ConnectionError,
    protocol.ProtocolError,
    remote_controller.ConnectError,
    remote_controller.RequestError,
    sc_process.SC2LaunchError,
    websocket.WebSocketException,
    OSError,
)


def _start_tethered(_process: Any, run_config: Any, command: list[str]) -> subprocess.Popen[bytes]:
    """Start the game so that Linux kills it when this process ends, even by SIGKILL."""
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tether() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    # In its own session the game misses Ctrl-C, and so lasts until the run has saved its checkpoint.
    return subprocess.Popen(
        command, cwd=run_config.cwd, env=run_config.env, preexec_fn=tether, start_new_session=True
    )


class Client(StarCraft2Env):
    def _launch(self) -> None:
        try:
            with (
                mock.patch.object(sc_process.StarcraftProcess, "_launch", _start_tethered),
                # The game is on this machine, but websocket-client sends even 127.0.0.1 to `http_proxy`.
                mock.patch.dict(os.environ, no_proxy="127.0.0.1"),
            ):
                super()._launch()
        except _LAUNCH_FAILURES as failure:
            raise EpisodeLost(f"the game did not start: {' '.join(str(failure).split())}") from failure

    def full_restart(self) -> None:
        """SMAC calls this on a lost connection, and would then report what looks like a defeat."""
        raise EpisodeLost("the connection to the game was lost")
