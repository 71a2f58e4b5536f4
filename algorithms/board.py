"""Scalars for TensorBoard. Its own writer works in a thread, where a full disk ends in a traceback."""

import io
import time
from collections.abc import Mapping

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def file_name() -> str:
    """TensorBoard reads a folder's files in the order of their names."""
    return f"events.out.tfevents.{time.time():.6f}"


def _records(*events: Event) -> bytes:
    written = io.BytesIO()
    for event in events:
        event.wall_time = time.time()
        RecordWriter(written).write(event.SerializeToString())
    return written.getvalue()


def opening(first_step: int) -> bytes:
    """Hides whatever earlier attempts logged from `first_step` on."""
    restart = Event(step=first_step, session_log=SessionLog(status=SessionLog.START))
    return _records(Event(file_version="brain.Event:2"), restart)


def scalars(step: int, values: Mapping[str, float]) -> bytes:
    summary = Summary(value=[Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()])
    return _records(Event(step=step, summary=summary))
