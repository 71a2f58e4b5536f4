from pathlib import Path

from aerial.analysis.selection import damage
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record

PUBLISHED = Path(__file__).parents[1] / "published"


def test_the_published_runs_are_the_planned_ones_whole_and_what_this_release_would_train():
    planned = {PUBLISHED / "runs" / run_path(run): run for run in load_plan(PUBLISHED / "config.yaml").runs}
    finished = [folder for folder in find_runs(PUBLISHED) if read_record(folder).state == "finished"]
    assert set(finished) == set(planned)
    for folder in finished:
        assert read_record(folder).settings == planned[folder]
        assert damage(folder) is None
