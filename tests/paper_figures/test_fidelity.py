import pandas as pd
import pytest

from aerial.paper_figures import fidelity, fidelity_samples


def test_differences_and_tolerances_on_worked_numbers(monkeypatch, tmp_path):
    played = pd.DataFrame({"length": [21.0, 25.0], "return": [2.0, 2.4], "win_rate": [0.0, 1.0]})
    for policy, (label, _) in fidelity.POLICIES.items():
        monkeypatch.setitem(fidelity.POLICIES, policy, (label, lambda _: played))
    real = pd.DataFrame(
        [
            ("uniform", "3m", "length", 20.0, 0.5),
            ("uniform", "8m", "length", 20.0, 2.0),
            ("early_qmix", "3m", "return", 2.0, 0.5),
            ("attack_nearest", "3m", "win_rate", 0.4, None),
        ],
        columns=fidelity.real_figures().columns,
    )
    data = fidelity.compare(real)
    assert data["difference"].tolist() == pytest.approx([0.15, 0.15, 0.1, 0.1])
    assert data["tolerance"].tolist() == pytest.approx([0.1, 0.2, 0.05, 0.15])
    assert data["within"].tolist() == [False, True, False, True]

    fidelity.write_comparison(data, tmp_path)
    row = "| Uniform random | 3m | length | 20.0 ± 0.5 | 23.0 ± 2.0 | 15.0 | 10 | **no** |"
    text = (tmp_path / "fidelity.md").read_text(encoding="utf-8")
    assert row in text and "2 of 4 figures are within tolerance" in text
    assert (tmp_path / "fidelity.pdf").read_bytes().startswith(b"%PDF")


def test_uniform_play_is_like_the_real_games(monkeypatch):
    monkeypatch.setattr(fidelity_samples, "UNIFORM_EPISODES", 300)
    data = fidelity.compare(fidelity.real_figures().query("policy == 'uniform'"))
    assert data["within"].all(), data.to_string()
