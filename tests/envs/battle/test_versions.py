import hashlib

import numpy as np
import pytest

from aerial.envs import backend_version
from aerial.envs.battle import Battles

# Never edit an entry: stored runs rely on it.
DIGESTS = {
    "1": {
        "3s5z": "a19846a2fcbe",
        "10m_vs_11m": "375b01683936",
        "2c_vs_64zg": "ae1f5bb6febd",
        "3s_vs_5z": "92b39f4d1cd2",
        "5m_vs_6m": "fa16352c649c",
        "3s5z_vs_3s6z": "b18295d028c7",
        "3m": "7bef8ebb337b",
        "8m": "3042e3da430c",
        "25m": "6ee159e5fcd7",
        "8m_vs_9m": "c55dbf8e0e0c",
        "27m_vs_30m": "4f428c058066",
        "2s3z": "bd3b4455efc1",
        "3s_vs_3z": "0782270f7551",
        "3s_vs_4z": "7692ad769e61",
        "1c3s5z": "c7ac9a88b176",
        "2m_vs_1z": "5caf97900a6e",
        "corridor": "ccc4fa102791",
    },
    "2": {
        "3s5z": "1a346179aec6",
        "3s5z_vs_3s6z": "7f90fbd381be",
        "1c3s5z": "99ecd9d628cc",
    },
    "3": {
        "3s5z": "aa7cd28360cf",
        "10m_vs_11m": "81adf52e1235",
        "2c_vs_64zg": "28e80a1fa3af",
        "3s_vs_5z": "0c7b6376ca08",
        "5m_vs_6m": "54a90b11a7d8",
        "3s5z_vs_3s6z": "6eae7a65f50b",
        "3m": "f9d45e69c7b8",
        "8m": "fa7bf9355f1c",
        "25m": "40218a083746",
        "8m_vs_9m": "21b3eab8fb64",
        "27m_vs_30m": "d3832ca0d3f8",
        "2s3z": "dbb6ab69a6e9",
        "3s_vs_3z": "08f88129cf12",
        "3s_vs_4z": "b36f003ce8c3",
        "1c3s5z": "a7c3d4bcc3f4",
        "2m_vs_1z": "5caf97900a6e",
        "corridor": "56d4aaf41cae",
    },
}


@pytest.mark.parametrize("name", DIGESTS["1"])
def test_battles_are_those_of_the_maps_version(name):
    """If this fails, stored runs no longer match the rules: raise SIMULATOR_VERSION and add its digests."""
    digest, battles = hashlib.sha256(), Battles(name, 2)
    battles.reset(np.arange(2))
    while not battles.done.all():
        # Arithmetic in place of a generator, whose stream may change with NumPy.
        scores = (np.arange(battles.available.size) * 7919 + int(battles.units["x"].max() * 1e6)) % 101 + 1
        battles.step((scores.reshape(battles.available.shape) * battles.available).argmax(axis=2))
        for array in (battles.obs, battles.state, battles.reward):
            digest.update(array.tobytes())
    assert digest.hexdigest()[:12] == DIGESTS[backend_version(name, "sim")][name]
