"""What the jobs on one machine share besides its cores: its memory, and its GPU's."""

from argparse import Namespace

from .. import machine, resources


def add_machine_limits(arguments: Namespace) -> None:
    """Snakemake drops all of a profile's limits when the user gives one."""
    if arguments.executor not in (None, "local") or arguments.dryrun:
        return
    arguments.resources.setdefault("mem_mb", machine.memory_mb())
    if resources.on_gpu():
        arguments.resources.setdefault("gpu_mem_mb", machine.free_gpu_memory_mb(resources.device()))
