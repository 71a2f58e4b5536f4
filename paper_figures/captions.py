"""The words that go with a table or figure: what ran, for how long, and on how many seeds."""

import pandas as pd

from ..analysis import scope
from ..analysis.cells import algorithm_label
from ..analysis.intervals import ENOUGH_SEEDS
from ..analysis.likeness import missed_figures
from ..analysis.versions import is_simulated
from ..envs.catalogue import BACKEND_LABELS

_INLINE_CHARACTERS = 24
_NAMED_SETTINGS = 4


def spread(cells: pd.DataFrame) -> str:
    """What stands round these cells' means."""
    seeds, interval = (
        cells.loc[cells["n"] > 0, "n"],
        "95% Student t intervals over seeds, within the possible scores",
    )
    if seeds.min() >= ENOUGH_SEEDS:
        return f"means with {interval}"
    if seeds.max() < ENOUGH_SEEDS:
        return "means with the range of the seeds" if seeds.max() > 1 else "single seeds"
    return f"means with {interval}, or with the range of the seeds where there are fewer than {ENOUGH_SEEDS}"


def variant_tags(cells: pd.DataFrame) -> dict[str, str]:
    """What each variant appends to a name: its own text, or a number that the caption explains."""
    variants = sorted(set(cells["variant"]) - {""})
    long = [variant for variant in variants if len(variant) > _INLINE_CHARACTERS]
    return {"": ""} | {
        variant: f" [{long.index(variant) + 1 if variant in long else variant}]" for variant in variants
    }


def variant_notes(cells: pd.DataFrame) -> list[str]:
    return [
        f"Shown apart as{tag}: {variant}."
        for variant, tag in variant_tags(cells).items()
        if variant not in tag
    ]


def labelled(cells: pd.DataFrame) -> pd.DataFrame:
    """Adds each cell's name in a legend."""
    tags = variant_tags(cells)
    names = [
        algorithm_label(name) + tags[variant]
        for name, variant in zip(cells["algorithm"], cells["variant"], strict=True)
    ]
    return cells.assign(label=names)


def place(cell: pd.Series, among: pd.DataFrame) -> str:
    """A cell's map, with whatever else tells its panel from the others."""
    parts = [cell["env"]]
    if len(among.drop_duplicates(["phi", "k"])) > 1:
        parts.append(f"φ = {cell['phi']:g}, K = {cell['k']}")
    if among["backend"].nunique() > 1:
        parts.append(BACKEND_LABELS[cell["backend"]])
    return ", ".join(parts)


def _budget(cells: pd.DataFrame) -> str:
    budgets = cells.groupby("steps")["env"].agg(scope.listed)
    if len(budgets) == 1:
        return f"{budgets.index[0]:,} training steps"
    return "Training steps: " + "; ".join(f"{steps:,} on {maps}" for steps, maps in budgets.items())


def protocol(cells: pd.DataFrame) -> str:
    """Backend, budget, seeds and departures of the cells on show, finished or not."""
    done = cells[cells["n"] > 0]
    leading = done[done["variant"] == ""] if (done["variant"] == "").any() else done
    sentences = [
        f"Backend: {scope.sources(leading)}",
        f"{_budget(leading)}, {scope.counted(done['n'], 'seed')}",
    ]
    if scope.is_reduced(done):
        sentences.append(
            f"This is a reduced run: the paper trains for {scope.span(scope.paper_steps(done))} steps"
        )
    if edits := scope.edits(done):
        sentences.append(f"Includes runs with {scope.joined(edits)}")
    if diverged := cells["diverged"].sum():
        sentences.append(f"Runs that diverged, and are not in these means: {diverged:,}")
    if cells["n"].sum() < cells["planned"].sum():
        share = f"{cells['n'].sum():,} of {cells['planned'].sum():,}"
        sentences.append(f"Partial: {share} runs are finished, and only those count")
    if names := scope.departing_names(leading):
        named = (
            scope.listed(names) if len(names) <= _NAMED_SETTINGS else f"{len(names)}, listed in the report"
        )
        sentences.append(f"Settings that depart from the paper: {named}")
    return " ".join(
        [*(f"{sentence}." for sentence in sentences), *variant_notes(cells), missed_figures(done)]
    ).strip()


def stamp(cells: pd.DataFrame) -> str:
    """The warnings that must stay with a figure when it travels without its caption."""
    simulated = is_simulated(cells).any()
    warnings = {
        "simulator, not StarCraft II": simulated and cells["backend"].nunique() == 1,
        "reduced run": scope.is_reduced(cells),
        "edited": bool(scope.edits(cells)),
        "partial": cells["n"].sum() < cells["planned"].sum(),
    }
    return " · ".join(text for text, applies in warnings.items() if applies)


def nothing_to_show(cells: pd.DataFrame, needs: str) -> str:
    planned = f" ({cells['n'].sum():,} of {cells['planned'].sum():,} runs are finished)" if len(cells) else ""
    return f"Not run: this needs finished runs {needs}{planned}."
