from pathlib import Path

from aerial.analysis.collection import collect_runs
from aerial.envs import backend_version
from aerial.experiment.identity import run_path
from aerial.experiment.run_folder import read_record

PUBLISHED = Path(__file__).parents[1] / "published"


def test_the_published_runs_are_the_planned_ones_whole_and_reused_where_their_environment_is_unchanged():
    collection = collect_runs(PUBLISHED)
    assert (collection.left_out, collection.unreadable) == (0, [])
    assert collection.runs.loc[collection.runs["env"] == "dec_tiger", "current"].all()
    for row in collection.runs.itertuples():
        run = read_record(PUBLISHED / row.path).settings
        unchanged = row.backend_version == backend_version(run.env, run.backend)
        assert (Path(row.path) == "runs" / run_path(run)) == unchanged == row.current
