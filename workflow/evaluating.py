"""`aerial evaluate`. Its input is checked before torch is loaded."""

from collections.abc import Mapping
from pathlib import Path

from aerial.envs import backend_version
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import read_record
from aerial.experiment.settings import DEC_TIGER, parse_value


def evaluate_policy(folder: Path, options: Mapping[str, str | None], episodes: int, gif: Path | None) -> None:
    record = read_record(folder)
    given = {name: parse_value(name, value) for name, value in options.items() if value is not None}
    run = record.settings.model_copy(update=given)
    if gif and (run.env == DEC_TIGER or run.backend != "sim"):
        raise UserError("--gif draws simulated battles only: it needs a SMAC map and --backend sim")
    if gif:
        from aerial.paper_figures.battle_gif import check_gif_path, write_gif

        check_gif_path(gif)
    from aerial.algorithms.trained_policy import evaluate_run, record_battle

    outcome = evaluate_run(folder, run.phi, run.k, run.backend, episodes, run.seed)
    if run.env == DEC_TIGER:
        print(f"{run.algorithm} on {run.env}, exact")
    else:
        backend = BACKEND_LABELS[run.backend]
        played = f"{episodes:,} episode{'s' * (episodes > 1)}"
        print(f"{run.algorithm} on {run.env} ({backend}), phi {run.phi:g}, K {run.k}, {played}")
        print(f"win rate  {outcome.win_rate:.4f}")
    print(f"return    {outcome.mean_return:.4f}")
    print(f"length    {outcome.length:.2f}")
    version = backend_version(run.env, run.backend)
    if run.backend == record.settings.backend and version != record.backend_version:
        print(f"It was trained on version {record.backend_version} of its backend, and played on {version}.")
    if gif:
        write_gif(run.env, record_battle(folder, run.phi, run.k, run.seed), gif)
        print(f"Battle: {gif}")
