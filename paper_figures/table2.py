"""Table 2: Dec-Tiger's values at the last step, with and without knowing the state."""

import itertools
from pathlib import Path

import pandas as pd

from ..analysis import paper
from ..analysis.claims import check_table2
from ..envs.dec_tiger import ACTION_NAMES, LEFT, LISTEN, OPEN_LEFT, OPEN_RIGHT, RIGHT, last_step_values
from .tables import Table, signed, write_table

_HEADER = ["Agent 1", "Agent 2", "Q_MDP, tiger left", "Q_MDP, tiger right", "Q*"]
_CAPTION = (
    "Dec-Tiger's values at the last of two steps, after both agents listened and heard opposite sides. "
    "Q_MDP knows the tiger's side; Q* weighs both sides by the belief. The best of each column is in bold. "
    "Computed exactly from the model."
)


def values() -> pd.DataFrame:
    q_mdp, q_star = last_step_values()
    return pd.DataFrame(
        [
            (ACTION_NAMES[a], ACTION_NAMES[b], q_mdp[LEFT, a, b], q_mdp[RIGHT, a, b], q_star[a, b])
            for a, b in itertools.product((LISTEN, OPEN_LEFT, OPEN_RIGHT), repeat=2)
        ],
        columns=["action_1", "action_2", "q_mdp_left", "q_mdp_right", "q_star"],
    )


def printed() -> pd.DataFrame:
    """The paper's, in the order of `values`."""
    ours = values()
    return ours[["action_1", "action_2"]].merge(paper.paper_values("table2"))[ours.columns]


def table(data: pd.DataFrame) -> Table:
    rows = [
        [first, second, *(signed(value, 0) for value in own)]
        for first, second, *own in data.itertuples(index=False)
    ]
    best = frozenset((int(data.iloc[:, column].argmax()), column) for column in range(2, len(_HEADER)))
    return Table(_HEADER, rows, best, text_columns=2)


def write(out: Path) -> None:
    data = values()
    papers = printed().iloc[:, 2:].add_prefix("paper_")
    agreement = "Every value equals" if check_table2()["holds"] else "Some values differ from"
    write_table(table(data), out, "table2", f"{_CAPTION} {agreement} the paper's.", data.join(papers))
