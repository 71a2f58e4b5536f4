"""Figure 5: robustness to the chance of a negated observation."""

from functools import partial

from . import sweep_figure

write = partial(sweep_figure.write, name="figure5", along="phi")
