import os
import tempfile
from pathlib import Path

# Tests run side by side, so each gets one thread, as a training job does. This must precede NumPy's import.
for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"


def pytest_configure(config):
    """The code under test counts as released, so that an edit fails only the tests of what it changes."""
    from tests.released_code import record

    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    hashes = Path(folder.name, "released.json")
    record(hashes)
    os.environ["AERIAL_RELEASED_HASHES"] = str(hashes)
