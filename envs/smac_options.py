"""Which of `StarCraft2Env`'s keyword arguments `make_smac` can honour."""

from typing import Any

from .errors import UserError, known_name

_HONOURED = {"continuing_episode": False, "state_last_action": True, "obs_instead_of_state": False}
_WITHOUT_EFFECT = ("debug", "replay_dir", "replay_prefix", "window_size_x", "window_size_y")
_FIXED = {
    "step_mul": 8,
    "move_amount": 2,
    "difficulty": "7",
    "game_version": None,
    "obs_all_health": True,
    "obs_own_health": True,
    "obs_last_action": False,
    "obs_pathing_grid": False,
    "obs_terrain_height": False,
    "obs_timestep_number": False,
    "state_timestep_number": False,
    "reward_sparse": False,
    "reward_only_positive": True,
    "reward_death_value": 10,
    "reward_win": 200,
    "reward_defeat": 0,
    "reward_negative_scale": 0.5,
    "reward_scale": True,
    "reward_scale_rate": 20,
    "heuristic_ai": False,
    "heuristic_rest": False,
}


def under_either_name(value: Any, name: str, given: dict[str, Any], authors_name: str) -> Any:
    """phi or k, which the configs of MessySMAC's authors name otherwise. Takes theirs out of `given`."""
    if value and given.get(authors_name, value) != value:
        raise UserError(f"{name}={value!r} and {authors_name}={given[authors_name]!r} are the same setting")
    return given.pop(authors_name, value)


def honoured_options(given: dict[str, Any]) -> dict[str, bool]:
    """The options that change the environment. One that would have to be ignored is refused."""
    options = dict(_HONOURED)
    for typed, value in given.items():
        name = known_name(typed, [*_HONOURED, *_WITHOUT_EFFECT, *_FIXED], "SMAC option")
        if name in _HONOURED:
            if value not in (True, False):
                raise UserError(f"{name} is True or False, not {value!r}")
            options[name] = bool(value)
        # A command line gives the difficulty as the number 7.
        elif name in _FIXED and value != _FIXED[name] and str(value) != _FIXED[name]:
            raise UserError(f"{name}={value!r} is not supported: only SMAC's default, {_FIXED[name]!r}, is")
    return options
