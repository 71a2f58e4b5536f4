from dataclasses import replace

import pytest

from aerial.algorithms.learner import build_learner
from aerial.envs import env_spec
from aerial.envs.errors import UserError
from aerial.experiment.plan import load_plan
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import resolve


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"colour": "117733"}, "six hex digits"),
        ({"builder": "aerial.algorithms.vnd:vdn"}, "no module aerial.algorithms.vnd"),
        ({"builder": "aerial.algoritms.vdn:vdn"}, "no module aerial.algoritms.vdn"),
        ({"builder": "aerial.algorithms.mappo.Mappo"}, "module:function"),
        ({"groups": "value qmixx"}, "group 'qmixx'"),
    ],
)
def test_a_slip_in_the_registry_stops_the_plan(monkeypatch, slip, cause):
    monkeypatch.setitem(ALGORITHMS, "qmix", replace(ALGORITHMS["qmix"], **slip))
    with pytest.raises(UserError, match=f"'qmix' in experiment/registry.py.*{cause}"):
        load_plan("quick")


def test_a_mistyped_function_is_named_when_its_module_loads(monkeypatch):
    monkeypatch.setitem(
        ALGORITHMS, "mappo", replace(ALGORITHMS["mappo"], builder="aerial.algorithms.mappo:Mapo")
    )
    with pytest.raises(
        UserError, match=r"'mappo' in experiment/registry.py: aerial.algorithms.mappo has no Mapo"
    ):
        build_learner(resolve({"algorithm": "mappo", "env": "3m"}), env_spec("3m"))
