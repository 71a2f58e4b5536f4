"""Which runs settle the open claims soonest, and what that is likely to cost."""
