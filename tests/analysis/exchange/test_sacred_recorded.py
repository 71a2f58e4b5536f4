"""Other people's real Sacred folders, against values read from the files by other means."""

from pathlib import Path

import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.evaluations import read_evaluations
from aerial.analysis.exchange.sacred import import_sacred
from aerial.experiment.run_folder import read_record

SACRED = Path(__file__).resolve().parents[4] / "shared" / "sacred"

# Origin, algorithm, map, phi, K, seed, budget, state; tests; the last one's step, win rate and return.
IMPORTED = {
    "corridor_empty_run_json": (
        "pymarl relaxed_qmix corridor 0.0 0 833466583 2050000 stopped",
        203,
        2024119,
        0.0,
        10.851653,
    ),
    "early_pymarl_2s3z": ("pymarl qmix 2s3z 0.0 0 253110023 10050000 stopped", 191, 3819140, 1.0, 20.006332),
    "epymarl_3s5z": ("epymarl qmix 3s5z 0.0 0 452101294 5000000 stopped", 2, 50065, 0.02, 9.409586),
    "messy_3m_interrupted": (
        "messy_smac qplex 3m 0.15 10 819392464 2000000 stopped",
        2,
        10027,
        0.0,
        3.534247,
    ),
    "pymarl2_3s5z": ("pymarl2 qmix 3s5z 0.0 0 0 3000000 finished", 293, 2994817, 0.9375, 19.715594),
    "qmix_3s5z_old_sacred": (
        "pymarl qmix 3s5z 0.0 0 382681312 2050000 finished",
        205,
        2046582,
        0.90625,
        19.681136,
    ),
    "qmix_3s5z_seed_in_name": (
        "pymarl qmix 3s5z 0.0 0 141 2050000 finished",
        205,
        2046278,
        0.9375,
        19.575331,
    ),
}
SKIPPED = {
    "crashed_at_start": "no test results: info.json is missing",
    "foraging_metrics_only": "environment 'gymma'",
    "info_cut_off": "environment 'stag_hunt'",
    "interrupted_before_first_log": "mmm2",
}


@pytest.mark.skipif(not SACRED.is_dir(), reason="the recorded Sacred folders are not beside the checkout")
def test_each_real_folder_is_imported_or_skipped_for_its_reason(tmp_path):
    outcomes = {outcome.source.name: outcome for outcome in import_sacred(SACRED, tmp_path)}
    assert outcomes.keys() == IMPORTED.keys() | SKIPPED.keys()
    for name, reason in SKIPPED.items():
        assert outcomes[name].action == "skipped"
        assert reason in outcomes[name].detail
    for name, (run, *values) in IMPORTED.items():
        record, log = read_record(outcomes[name].folder), read_evaluations(outcomes[name].folder)
        settings = [
            getattr(record.settings, key) for key in ("algorithm", "env", "phi", "k", "seed", "steps")
        ]
        assert " ".join(map(str, [record.origin, *settings, record.state])) == run
        last = [log[column][-1] for column in ("step", "win_rate", "return")]
        assert [len(log["step"]), *last] == pytest.approx(values, abs=1e-6)
    assert read_record(outcomes["messy_3m_interrupted"].folder).foreign_settings == {}
    # No two are alike: even the two default QMIX runs were played on different versions of the game.
    assert collect_runs(tmp_path, partial=True).runs["cell"].nunique() == len(IMPORTED)
