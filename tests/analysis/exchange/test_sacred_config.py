"""Foreign configs keep their meaning, and unlike runs stay apart."""

import json

import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.exchange.sacred import import_sacred
from aerial.experiment.registry import ALGORITHMS, Algorithm
from aerial.experiment.run_folder import read_record
from aerial.experiment.settings import departures
from tests.analysis.exchange.sacred_folders import AUTHORS, info, sacred_folder

HISTORY = {"learner": "history_q_learner", "w": 1}
WEIGHTED = {"learner": "max_q_learner", "w": 0.75, "central_mixing_embed_dim": 256}
PYMARL2 = {"learner": "nq_learner", "run": "default", "optimizer": "adam", "td_lambda": 0.6}


@pytest.fixture
def imported(tmp_path):
    def record(**changes):
        (outcome,) = import_sacred(sacred_folder(tmp_path / "1", **changes), tmp_path / "runs")
        assert outcome.folder, outcome
        return read_record(outcome.folder)

    return record


@pytest.mark.parametrize(
    ("algorithm", "config"),
    [
        ("aerial", HISTORY | {"name": "aerial", "state_history": "attention"}),
        ("aerial_no_attention", HISTORY | {"name": "aerial_no_att", "state_history": "hidden_state"}),
        ("aerial_raw_history", HISTORY | {"name": "aerial_raw_history1", "state_history": "state_history"}),
        ("qplex", {"name": "qplex", "learner": "dmaq_qatten_learner", "mixer": "dmaq", "num_kernel": 10}),
        ("cw_qmix", WEIGHTED | {"name": "cw_qmix", "hysteretic_qmix": False}),
        ("ow_qmix", WEIGHTED | {"name": "ow_qmix", "hysteretic_qmix": True}),
        ("qmix", {}),
    ],
)
def test_the_authors_runs_depart_only_in_their_last_evaluation(imported, algorithm, config):
    record = imported(t_max=2_000_032, **AUTHORS, **config)
    assert (record.origin, record.settings.algorithm) == ("messy_smac", algorithm)
    assert departures(record.settings) == {"final_test_episodes": 32}
    assert record.foreign_settings == {}


def test_the_authors_mappo_has_no_entropy_bonus(imported):
    record = imported(
        name="mappo", learner="mappo_learner", runner="parallel", batch_size=8, batch_size_run=8, ppo_epoch=5,
        buffer_size=32, td_lambda=1.0, without=["mixer"], env_args={"state_last_action": False}, **AUTHORS,
    )  # fmt: skip
    assert record.settings.algorithm == "mappo"
    assert departures(record.settings) == {"steps": 25_000, "final_test_episodes": 32, "entropy_weight": 0}
    assert record.foreign_settings == {}


@pytest.mark.parametrize(
    ("env_args", "phi", "k"),
    [
        ({"failure_obs_prob": 0.05, "randomize_initial_state": 15}, 0.05, 15),
        ({"failure_obs_prob": 0, "randomize_initial_state": 0}, 0, 0),
        ({}, 0.15, 10),
    ],
)
def test_phi_and_k(imported, env_args, phi, k):
    settings = imported(env="messy_sc2", env_args=env_args | {"map_name": "3S_vs_5Z"}).settings
    assert (settings.env, settings.phi, settings.k) == ("3s_vs_5z", phi, k)


def test_dec_tiger_bootstraps_and_its_hearing_error_is_not_phi(imported):
    env_args = {"map_name": "dec_tiger", "episode_limit": 4, "failure_obs_prob": 0.3}
    log = info(win_rates=None, returns=[-46.0, -15.0, 4.5])
    record = imported(env="dec_tiger", gamma=1.0, test_nepisode=16, env_args=env_args, log=log)
    assert (record.settings.env, record.settings.phi) == ("dec_tiger", 0)
    assert departures(record.settings) == {"steps": 25_000, "bootstrap_horizon": True}
    assert record.foreign_settings == {"env_args.failure_obs_prob": "0.3"}


def test_pymarl2(imported):
    record = imported(lr=0.001, batch_size=128, batch_size_run=12, without=["hypernet_layers"], **PYMARL2)
    settings = record.settings
    assert (record.origin, settings.algorithm) == ("pymarl2", "qmix")
    assert (settings.learning_rate, settings.batch_episodes, settings.test_episodes) == (0.001, 128, 24)
    assert record.foreign_settings == {"batch_size_run": "12", "optimizer": "adam", "td_lambda": "0.6"}


def test_epymarl(imported):
    record = imported(use_rnn=False, hidden_dim=128, target_update_interval_or_tau=0.01)
    assert (record.origin, record.settings.agent_width) == ("epymarl", 128)
    assert record.foreign_settings == {
        "optimizer": "adam",
        "target_update_interval_or_tau": "0.01",
        "use_rnn": "false",
    }


@pytest.mark.parametrize("stated", [{}, {"optimizer": "rmsprop"}])
def test_pymarl2s_qplex_uses_adam_whatever_its_config_says(imported, stated):
    record = imported(run="default", name="qplex", learner="dmaq_qatten_learner", mixer="dmaq", **stated)
    assert record.foreign_settings == {"optimizer": "adam"}


@pytest.mark.parametrize(
    ("changes", "experiment", "origin"),
    [
        ({}, {"base_dir": "/home/me/wqmix/src"}, "wqmix"),
        ({"env": "messy_sc2"}, {}, "messy_smac"),
        ({}, {"base_dir": "/home/me/messy_smac-main/src"}, "messy_smac"),
        ({}, {"repositories": [{"url": "https://github.com/thomyphan/messy_smac.git"}]}, "messy_smac"),
    ],
)
def test_the_authors_are_credited_only_where_the_log_shows_their_code(tmp_path, changes, experiment, origin):
    folder = sacred_folder(tmp_path / "1", **AUTHORS, **changes)
    (folder / "run.json").write_text(json.dumps({"experiment": experiment}))
    assert read_record(import_sacred(folder, tmp_path / "runs")[0].folder).origin == origin


@pytest.mark.parametrize(
    ("changes", "cells"),
    [
        ({"t_max": 26_000}, 2),
        ({"lr": 0.001}, 2),
        ({"double_q": False}, 2),
        ({"a_forks_own_key": 3}, 2),
        ({"name": "qmix_with_my_trick"}, 2),
        ({"checkpoint_path": "models/7"}, 2),
        ({"without": ["hypernet_layers"]}, 2),
        ({"env_args": {"game_version": "4.6.2"}}, 2),
        ({"env_args": {"difficulty": "3"}}, 2),
        ({"use_rnn": True}, 2),
        ({"use_cuda": "false", "save_model": True, "log_interval": 5, "env_args": {"replay_dir": "x"}}, 1),
        (
            {
                "name": "QMIX",
                "lr": "5e-4",
                "t_max": 2.5e4,
                "hypernet_layers": "2.0",
                "env_args": {"difficulty": 7},
            },
            1,
        ),
    ],
)
def test_only_like_runs_are_pooled(tmp_path, changes, cells):
    sacred_folder(tmp_path / "sacred/1")
    sacred_folder(tmp_path / "sacred/2", seed=8, **changes)
    import_sacred(tmp_path / "sacred", tmp_path / "runs")
    runs = collect_runs(tmp_path / "runs").runs
    assert (len(runs), runs["cell"].nunique()) == (2, cells)


@pytest.mark.parametrize("name", ["qmix_3s5z_seed{}", "qmix_{}", "qmix_env=8_run{}"])
def test_a_seed_in_the_name_does_not_set_runs_apart(tmp_path, name):
    for seed in (3, 8, 141):
        sacred_folder(tmp_path / f"sacred/{seed}", seed=seed, name=name.format(seed))
    import_sacred(tmp_path / "sacred", tmp_path / "runs")
    assert list(collect_runs(tmp_path / "runs").runs["cell"]) == [0, 0, 0]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"env": "stag_hunt"}, "environment 'stag_hunt'"),
        ({"env_args": {"map_name": "my_map"}}, "map 'my_map'"),
        ({"env_args": {"map_name": "../../3m"}}, "map '../../3m'"),
        ({"env": "messy_sc2", "env_args": {"failure_obs_prob": 15}}, "failure_obs_prob in config.json"),
        ({"without": ["seed"]}, "has no seed"),
        ({"checkpoint_path": "models/7", "evaluate": True}, "replays a saved model"),
    ],
)
def test_what_cannot_be_mapped_is_skipped_by_name(tmp_path, changes, reason):
    (outcome,) = import_sacred(sacred_folder(tmp_path / "1", **changes), tmp_path / "runs")
    assert outcome.action == "skipped"
    assert reason in outcome.detail
    assert not (tmp_path / "runs").exists()


def test_a_registered_method_is_taken_by_its_name(imported, monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "vdn", Algorithm("vdn", "VDN", "#000000", "mine:vdn", "value"))
    record = imported(name="vdn", mixer="vdn")
    assert (record.settings.algorithm, record.foreign_settings["mixer"]) == ("vdn", "vdn")


@pytest.mark.parametrize(
    ("changes", "algorithm", "foreign"),
    [
        ({"name": "DCG", "learner": "dcg_learner"}, "dcg", {"learner": "dcg_learner", "mixer": "qmix"}),
        ({"name": "My-Sum_3s5z_seed7", "mixer": "sum"}, "my_sum", {"mixer": "sum"}),
        ({"name": "sum+", "mixer": "sum"}, "sum", {"mixer": "sum", "name": "sum+"}),
        ({"name": "../../sum", "mixer": "sum"}, "sum", {"mixer": "sum", "name": "../../sum"}),
        ({"name": "qmix", "mixer": "sum"}, "qmix_variant", {"mixer": "sum"}),
        ({"without": ["name", "mixer"], "learner": "dop"}, "dop", {"learner": "dop"}),
        ({"name": "updet", "agent": "transformer"}, "updet", {"agent": "transformer", "based_on": "qmix"}),
        ({"name": "qmix", "agent": "transformer"}, "qmix", {"agent": "transformer"}),
        ({"name": "tuesday"}, "qmix", {"name": "tuesday"}),
    ],
)
def test_any_algorithm_is_taken_under_its_own_name(imported, changes, algorithm, foreign):
    record = imported(lr=0.001, batch_size=16, **changes)
    assert (record.settings.algorithm, record.foreign_settings) == (algorithm, foreign)
    assert (record.settings.learning_rate, record.settings.batch_episodes) == (0.001, 16)


def test_other_algorithms_pool_their_seeds_and_never_different_code(tmp_path):
    for seed, mixer in enumerate(["sum", "sum", "max"]):
        sacred_folder(tmp_path / f"sacred/{seed}", seed=seed, name=f"mine_seed{seed}", mixer=mixer)
    import_sacred(tmp_path / "sacred", tmp_path / "runs")
    again = import_sacred(tmp_path / "sacred", tmp_path / "runs")
    assert {outcome.action for outcome in again} == {"already imported"}
    seeds = collect_runs(tmp_path / "runs").runs.groupby(["algorithm", "cell"])["seed"].agg(sorted)
    assert sorted((name, held) for (name, _), held in seeds.items()) == [("mine", [0, 1]), ("mine", [2])]
