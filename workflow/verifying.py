"""`aerial verify`: which runs to check, and what to say of them."""

import random
from collections import Counter, defaultdict
from pathlib import Path

from ..algorithms.verification import obstacle, verify_run
from ..envs.errors import UserError
from ..experiment.run_folder import find_runs, read_record

_NAMED_RUNS = 3


def verify_runs(root: Path, steps: int | None, sample: int | None) -> bool:
    """Prints a line for each run as it is checked. False if a number differs."""
    folders = find_runs(root)
    if not folders:
        raise UserError(f"{root} holds no runs")
    checkable: list[Path] = []
    excused: dict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        try:
            reason = obstacle(read_record(folder))
        except UserError as error:
            reason = str(error)
        (excused[reason] if reason else checkable).append(folder)
    # Unseeded, so that whoever wrote the runs cannot know which will be checked.
    chosen = sorted(random.SystemRandom().sample(checkable, min(sample or len(checkable), len(checkable))))

    counts: Counter[str] = Counter()
    for folder in chosen:
        findings = verify_run(folder, steps)
        if findings.differing:
            verdict, lines = "differs", findings.differing
        else:
            verdict = "agrees" if findings.agreeing else "unchecked"
            lines = [f"repeated: {' and '.join(findings.agreeing)}"] if findings.agreeing else []
            lines += [f"not repeated: {each}" for each in findings.unchecked]
        counts[verdict] += 1
        print(f"{verdict:<10}{folder}", *(f"{'':<12}{line}" for line in lines), sep="\n", flush=True)
    for reason, group in excused.items():
        more = f" and {len(group) - _NAMED_RUNS} more" if len(group) > _NAMED_RUNS else ""
        print(f"{'unchecked':<10}{', '.join(map(str, group[:_NAMED_RUNS]))}{more}\n{'':<12}{reason}")
        counts["unchecked"] += len(group)

    totals = f"{counts['agrees']} agree, {counts['differs']} differ, {counts['unchecked']} cannot be checked"
    left_out = f", {len(checkable) - len(chosen)} were not sampled" if len(chosen) < len(checkable) else ""
    print(f"Of {len(folders)} run{'s' * (len(folders) != 1)}: {totals}{left_out}.")
    return not counts["differs"]
