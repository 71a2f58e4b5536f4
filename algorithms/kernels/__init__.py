"""The tuned layer. Each differentiable kernel has a fast CPU version and a plain torch version beside it.

The plain versions serve GPUs, with a fused GRU from `gpu`, and check the fast ones in the tests.
"""
