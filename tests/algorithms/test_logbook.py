from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from aerial.algorithms.logbook import Logbook
from aerial.experiment.run_folder import TRAINING_COLUMNS, TRAINING_METRICS


def log_losses(log, losses):
    for step, loss in losses.items():
        log.add(TRAINING_METRICS, dict.fromkeys(TRAINING_COLUMNS) | {"step": step, "loss": loss})


def test_a_resumed_run_replaces_what_tensorboard_had_past_its_checkpoint(tmp_path):
    log_losses(Logbook(tmp_path, {}, 0), {10: 1.0, 20: 2.0, 30: 3.0})
    log_losses(Logbook(tmp_path, {}, 20), {20: 5.0})
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in board.Scalars("training/loss")] == [(10, 1), (20, 5)]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("pattern", ["tensorboard/*", TRAINING_METRICS])
def test_a_full_disk_is_an_error_with_the_path(tmp_path, pattern):
    log = Logbook(tmp_path, {}, 0)
    (file,) = tmp_path.glob(pattern)
    file.unlink()
    file.symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left") as caught:
        log_losses(log, {10: 1.0})
    assert caught.value.filename == str(file)
