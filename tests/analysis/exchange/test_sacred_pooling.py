"""Which keys keep seeds apart, and what the import says of them."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from aerial.analysis.collection import collect_runs
from aerial.analysis.exchange.sacred import import_sacred
from aerial.analysis.exchange.sacred.incidental import is_incidental
from aerial.analysis.exchange.sacred.keys import KNOWN
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import read_record
from aerial.workflow.cli import app
from tests.analysis.exchange.sacred_folders import LOGS, sacred_folder


def cells(runs_dir):
    return collect_runs(runs_dir).runs.groupby("cell")["win_rate"].agg(["mean", "size"]).to_numpy().tolist()


def test_the_gpu_that_a_seed_ran_on_does_not_split_its_cell(tmp_path):
    import_sacred(LOGS / "gpu-id-splits-seeds", tmp_path)
    assert cells(tmp_path) == [[0.625, 4]]


@pytest.mark.parametrize(
    "config",
    [
        {
            "gpu": 1,
            "GPU_ID": 1,
            "gpuId": 1,
            "which-gpu": 1,
            "trainer.gpus": [0, 1],
            "CUDA_VISIBLE_DEVICES": "2",
        },
        {"device": "cuda:1", "n_threads": 4, "thread_num": 4, "hostname": "node7", "slurm_job_id": 12},
        {"gpus_per_node": 4, "cpus_per_worker": 2, "machine": "rack3", "pid": 77},
        {"log_dir": "a", "logdir": "a", "resultsPath": "a", "output_folder": "a", "anything": "/home/me/a"},
        {"note": "again", "Notes": 2, "comments": "x", "remarks": "x", "tags": ["a"], "exp_name": "x"},
        {"use_wandb": True, "wandb.entity": "me", "run_id": 3, "timestamp": 1.5, "torch_seed": 7},
    ],
)
def test_hardware_paths_and_notes_in_any_spelling(config):
    assert [key for key, value in config.items() if not is_incidental(key, value, seed=7)] == []


def test_keys_that_only_sound_like_them_still_count():
    config = {
        "log_std": -1, "use_path": True, "label_smoothing": 0.1, "n_rollout_threads": 8, "direction": "up",
        "pretrained_path": "/models/a", "noise_seed": 3, "n_nodes": 4, "profile": "hard",
        "batch_size_per_gpu": 8, "per_device_batch_size": 8, "reward_machine": True, "use_pid": True,
    } | dict.fromkeys(KNOWN - {"seed"}, "1")  # fmt: skip
    assert [key for key, value in config.items() if is_incidental(key, value, seed=7)] == []


def test_an_unknown_key_that_splits_seeds_is_named_with_the_option_that_ignores_it(tmp_path):
    for seed in range(4):
        sacred_folder(tmp_path / f"sacred/{seed}", seed=seed, rack=seed % 2, same_in_all=1)

    def printed(*options):
        result = CliRunner().invoke(
            app, ["import", f"{tmp_path}/sacred", "--out", f"{tmp_path}/runs", *options]
        )
        assert result.exit_code == 0
        return result.output

    advice = printed("--backend", "sc2").splitlines()[4:]
    assert advice == [
        "The key rack keeps seeds apart in qmix on 3s5z. If it does not affect results, "
        "import again with --ignore-key rack"
    ]
    assert len(cells(tmp_path / "runs")) == 2
    assert printed("--ignore-key", "rack").count("updated") == 4
    assert printed().count("already imported") == 4
    assert cells(tmp_path / "runs") == [[0.1875, 4]]


@pytest.mark.parametrize(("key", "cause"), [("lr", "lr affects results"), ("gpu_idd", "gpu_id")])
def test_a_deciding_or_misspelt_key_cannot_be_ignored(tmp_path, key, cause):
    with pytest.raises(UserError, match=cause):
        import_sacred(sacred_folder(tmp_path / "1", gpu_id=0), tmp_path / "runs", ignore_keys=[key])


def test_wqmix_is_not_credited_to_the_papers_authors(tmp_path):
    (outcome,) = import_sacred(LOGS / "wqmix-called-authors-code", tmp_path)
    assert read_record(outcome.folder).origin == "wqmix"


def test_epymarls_adam_is_listed(tmp_path):
    import_sacred(LOGS / "epymarl-adam-not-listed", tmp_path)
    (listed,) = collect_runs(tmp_path).runs["departures"]
    assert json.loads(listed)["optimizer"] == "adam"


def test_importing_again_mends_what_release_0_2_2_stored_and_counts_nothing_twice(tmp_path):
    shutil.copytree(LOGS.parent / "imported_by_0.2.2", tmp_path / "old")
    for source in (tmp_path / "old").iterdir():
        stored = len(collect_runs(source).runs)
        outcomes = import_sacred(LOGS / source.name, source)
        assert [outcome.action for outcome in outcomes].count("updated") == stored
        import_sacred(LOGS / source.name, tmp_path / "new" / source.name)
        mended, fresh = (
            collect_runs(folder).runs.drop(columns=["path", "cell"]).sort_values("seed", ignore_index=True)
            for folder in (source, tmp_path / "new" / source.name)
        )
        assert mended.equals(fresh)
