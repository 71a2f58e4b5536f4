"""What the user passes on to Snakemake after `--`, checked for what Snakemake would get wrong in silence."""

import re
from collections.abc import Mapping, Sequence

from ...envs.errors import UserError

# Snakemake reads a resource as Python, in which `all` is a function and 0123 a number.
_TEXT_RESOURCE = re.compile(
    r"((?:--[\w-]+=)?(?:\w+:)?(?:slurm_partition|slurm_account|slurm_cluster|clusters?|qos|constraint)=)([\w.,-]+)"
)
_SYNONYMS = {
    "-c": "--cores", "-j": "--jobs", "-T": "--retries", "--restart-times": "--retries", "-d": "--directory",
    "--res": "--resources", "--default-res": "--default-resources", "--configfiles": "--configfile",
}  # fmt: skip
_REPEATABLE = ("--profile",)


def _options(extra: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each option with the words up to the next one."""
    options: list[tuple[str, list[str]]] = []
    for word in extra:
        if word.startswith("-"):
            name, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
            options.append((_SYNONYMS.get(name, name), [value] if value else []))
        elif options:
            options[-1][1].append(word)
    return options


def checked(extra: Sequence[str], ours: Mapping[str, str]) -> list[str]:
    """`ours` holds the Snakemake options and resources that `aerial run` has set from its own options."""
    given = {name: [value] for name, value in ours.items()}
    for name, values in _options(extra):
        if name in ("--configfile", "--directory"):
            raise UserError("give the config as CONFIG and the folder as --out, before the `--`")
        if name == "--slurm-array-jobs":
            raise UserError(
                "the Slurm plugin's job arrays can delete good outputs: leave out --slurm-array-jobs"
            )
        assigned = [value.partition("=") for value in values if "=" in value]
        for key, new in [(name, values), *((key, [value]) for key, _, value in assigned)]:
            old = given.setdefault(key, new)
            # A word after the values may be a target.
            if key not in _REPEATABLE and any(a != b for a, b in zip(old, new, strict=False)):
                raise UserError(
                    f"{key} is given twice, as {' '.join(old)} and as {' '.join(new)}: give it once"
                )
    return [f"{text[1]}'{text[2]}'" if (text := _TEXT_RESOURCE.fullmatch(word)) else word for word in extra]
