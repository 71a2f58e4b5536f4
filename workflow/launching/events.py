"""A Snakemake logger plugin. It sends `aerial run` what users need to know, as a line of JSON each."""

import json
import logging
import os
import re
from contextlib import suppress

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from .snakemake_process import EVENTS_PIPE

_ROUTINE_EVENTS = {
    LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED
}  # fmt: skip
_ROUTINE_TEXT = re.compile(
    r"Using shell|Assuming unrestricted|Rules claiming|Conda environments: ignored|Select jobs"
    r"|Touching output|SLURM run ID|Cleaning up SLURM|Job rate limit|$"
)
_NO_RULE = re.compile(r"No rule to produce (.+?)(?: \(if you use|$)", re.MULTILINE)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._pipe = int(os.environ[EVENTS_PIPE])
        os.set_inheritable(self._pipe, False)  # A job that outlives us must not hold it open.

    def _send(self, **event: object) -> None:
        with suppress(BrokenPipeError), os.fdopen(self._pipe, "w", closefd=False) as pipe:
            print(json.dumps(event), file=pipe)

    def handle(self, record: logging.LogRecord) -> bool:
        """Before the filter, so that `--quiet` hides nothing that `aerial run` goes by."""
        event = getattr(record, "event", None)
        worked = event == LogEvent.JOB_STARTED or record.getMessage().startswith("Nothing to be done")
        if worked and not self.common_settings.dryrun:
            self._send(made_targets=True)
        if event == LogEvent.ERROR and (missing := _NO_RULE.search(record.getMessage())):
            self._send(unknown_target=missing[1])
            return True
        return super().handle(record)

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.PROGRESS:
            self._send(progress=[vars(record)["done"], vars(record)["total"]])
        elif event not in _ROUTINE_EVENTS and not _ROUTINE_TEXT.match(text := self.format(record)):
            self._send(text=text, stdout=self.common_settings.stdout)
