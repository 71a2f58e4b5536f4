"""Every algorithm that the suite knows. Add yours with one line in `ALGORITHMS`."""

from dataclasses import dataclass

# Hand-raised when a change to training alters results, which gives every run a new identity.
# Until `make record-code` has accepted a change, the runs that read it have its hash in their identity.
LEARNER_VERSION = 1
# Hand-raised when a change alters only the rounding. Stored runs stay valid, but cannot be verified.
ROUNDING_VERSION = 1

VALUE_GROUPS = "value qmix qplex attention weighted"


@dataclass(frozen=True)
class Algorithm:
    name: str
    label: str
    colour: str
    builder: str
    """`module:function` of a function from (settings, environment spec) to a learner."""
    groups: str = VALUE_GROUPS
    """The groups of settings that it reads. Other settings are no part of its runs' identity."""


_VALUE = "aerial.algorithms.value_algorithms"

# Okabe and Ito's colour-blind-safe palette, with two of Paul Tol's colours.
ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("aerial", "AERIAL", "#0072B2", f"{_VALUE}:aerial", "value qmix attention"),
        Algorithm(
            "aerial_no_attention", "AERIAL (no attention)", "#56B4E9", f"{_VALUE}:no_attention", "value qmix"
        ),
        Algorithm(
            "aerial_raw_history", "AERIAL (raw history)", "#000000", f"{_VALUE}:raw_history", "value qmix"
        ),
        Algorithm("qplex", "QPLEX", "#009E73", f"{_VALUE}:qplex", "value qplex"),
        Algorithm("cw_qmix", "CW-QMIX", "#CC79A7", f"{_VALUE}:cw_qmix", "value qmix weighted"),
        Algorithm("ow_qmix", "OW-QMIX", "#E69F00", f"{_VALUE}:ow_qmix", "value qmix weighted"),
        Algorithm("qmix", "QMIX", "#D55E00", f"{_VALUE}:qmix", "value qmix"),
        Algorithm("mappo", "MAPPO", "#888888", "aerial.algorithms.mappo:Mappo", "ppo"),
        Algorithm(
            "aerial_qplex",
            "AERIAL (QPLEX mixer)",
            "#332288",
            f"{_VALUE}:aerial_qplex",
            "value qplex attention",
        ),
    )
}
