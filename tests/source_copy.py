"""A copy of the source that a test may edit, as a researcher would their clone."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PACKAGES = ("algorithms", "analysis", "config", "envs", "experiment", "paper_figures", "workflow")


class SourceCopy:
    def __init__(self, folder):
        self.folder, self.source = folder, folder / "aerial"
        self.environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
        for package in PACKAGES:
            shutil.copytree(CHECKOUT / package, self.source / package)

    def append(self, file, text):
        with (self.source / file).open("a") as opened:
            opened.write(f"\n{text}\n")

    def replace(self, file, pattern, text):
        edited, count = re.subn(pattern, text, (self.source / file).read_text(), count=1, flags=re.DOTALL)
        assert count
        (self.source / file).write_text(edited)

    def zero_the_loss(self):
        self.append("algorithms/losses.py", "_loss = td_loss\ntd_loss = lambda *given: 0 * _loss(*given)")

    def strengthen(self, unit):
        self.replace("envs/maps/units.toml", rf"(\[{unit}\].*?\ndamage = )[\d.]+", r"\g<1>60")

    def python(self, code):
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True)
