import importlib
import shutil
import subprocess
import sys
import threading

import pytest
from filelock import FileLock

from aerial.envs.errors import UserError

HEADER = "from aerial.envs.jit import jit\n"
FILES = {
    "caller.py": HEADER + "from far import inner\n@jit()\ndef scaled(x):\n    return x * inner.factor()\n",
    "far/__init__.py": "",
    "far/inner.py": HEADER + "from far.data import BASE\n@jit()\ndef factor():\n    return BASE + 1\n",
    "far/data.py": "BASE = 1\n",
}
JOB = "from caller import scaled; print(scaled({}), len(scaled.stats.cache_misses))"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def source(tmp_path, cache):
    for name, text in FILES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_text(text)
    return tmp_path / "source"


@pytest.fixture
def call(monkeypatch):
    """Imports the kernel anew, as another job would. Gives its result, and whether it was compiled."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def call(source):
        with monkeypatch.context() as patch:
            patch.syspath_prepend(source)
            try:
                scaled = importlib.import_module("caller").scaled
                return scaled(3), bool(scaled.stats.cache_misses)
            finally:
                for name in ("caller", "far", "far.inner", "far.data"):
                    del sys.modules[name]

    return call


def test_a_kernel_compiles_again_just_when_something_that_it_reaches_has_changed(source, call):
    assert call(source) == (6, True)
    edit(source / "far/inner.py", "@jit()", "# A comment.\n@jit()\ndef other():\n    return 0\n@jit()")
    assert call(source) == (6, False)
    edit(source / "far/inner.py", "BASE + 1", "BASE + 4")
    assert call(source) == (15, True)
    edit(source / "far/data.py", "1", "2")
    assert call(source) == (18, True)
    edit(source / "far/inner.py", "@jit()\ndef factor", "@jit(fastmath=True)\ndef factor")
    assert call(source) == (18, True)


def test_a_second_install_loads_what_the_first_compiled(source, call, tmp_path):
    assert call(source) == (6, True)
    assert call(shutil.copytree(source, tmp_path / "elsewhere")) == (6, False)


@pytest.mark.parametrize(
    "damage",
    [lambda good: b"", lambda good: good[:-9], lambda good: good[:99] + bytes(64) + good[163:]],
    ids=["empty", "cut", "zeroed"],
)
def test_a_damaged_file_is_compiled_again(source, cache, call, damage):
    call(source)
    for file in cache.glob("*/*-*"):
        file.write_bytes(damage(file.read_bytes()))
    assert call(source) == (6, True)
    assert call(source) == (6, False)


def test_another_processor_type_compiles_its_own_code_and_waits_for_the_lock(
    source, cache, call, monkeypatch
):
    call(source)
    monkeypatch.setattr("numba.core.codegen.JITCPUCodegen.magic_tuple", lambda _: ("x86_64", "other", ""))
    results = []
    job = threading.Thread(target=lambda: results.append(call(source)))
    with FileLock(cache / "caller" / "compile.lock"):
        job.start()
        job.join(0.5)
        assert not results
    job.join()
    assert results == [(6, True)]


def test_a_cache_that_cannot_be_written_names_the_way_out(source, call, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("A file: root can write to any folder, whatever its permissions.")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    with pytest.raises(UserError, match=r"home/.*aerial-suite .*set NUMBA_CACHE_DIR"):
        call(source)


@pytest.mark.slow
def test_jobs_that_start_at_once_compile_each_kernel_once(source):
    def run_at_once(arguments):
        commands = [[sys.executable, "-B", "-c", JOB.format(argument)] for argument in arguments]
        jobs = [
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=source) for command in commands
        ]
        results, compilations = zip(*(job.communicate()[0].split() for job in jobs), strict=True)
        return results, sum(map(int, compilations))

    assert run_at_once([3, 1.5] * 2) == (("6", "3.0") * 2, 2)
    assert run_at_once([3, 1.5]) == (("6", "3.0"), 0)
