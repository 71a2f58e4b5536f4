"""Figure 6: robustness to the number of initial random steps."""

from functools import partial

from . import sweep_figure

write = partial(sweep_figure.write, name="figure6", along="k")
