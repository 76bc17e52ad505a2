"""The cache of compiled code, as processes that share it meet it."""

import errno
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numba.core.caching
import pytest

SOURCE = """
from motifdask.compiled import kernel

@kernel
def doubled(value):
    return value + value
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Each call gives the kernel as a new process would have it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "loops.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("loops", tmp_path / "loops.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "loops", module)
        spec.loader.exec_module(module)
        return module.doubled

    return load


def test_two_first_runs_do_not_file_code_under_each_others_key(fresh, tmp_path, monkeypatch):
    replace, rival = os.replace, [fresh()]

    def interleaved(source, target):
        """The other process saves its own code just before this one's first rename."""
        if rival:
            rival.pop()(1.25)
        replace(source, target)

    first = fresh()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", interleaved)
        first(2)
    assert not rival
    later = fresh()
    assert (later(2), later(1.25)) == (4, 2.5)
    assert not later.stats.cache_misses


def test_another_processor_compiles_and_keeps_its_own_code(fresh, tmp_path, monkeypatch):
    def compilations(**env):
        code = "from loops import doubled as f; f(2); print(len(f.stats.cache_misses))"
        command = [sys.executable, "-c", code]
        return int(subprocess.check_output(command, cwd=tmp_path, env=os.environ | env))

    replace, counts = os.replace, []

    def interleaved(source, target):
        """The other node's first run ends just before this one's first rename."""
        if not counts:
            counts.append(compilations(NUMBA_CPU_NAME="generic"))
        replace(source, target)

    first = fresh()
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", interleaved)
        first(2)
    assert [*counts, compilations(NUMBA_CPU_NAME="generic"), compilations()] == [1, 0, 0]


def test_a_full_quota_does_not_stop_the_call(fresh, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    doubled = fresh()
    monkeypatch.setattr(os, "replace", refuse)
    assert doubled(2) == 4
    assert not list(tmp_path.rglob("*tmp*"))


def test_damaged_code_is_compiled_again(fresh, tmp_path):
    fresh()(2)
    (entry,) = Path(tmp_path).rglob("*.nbc")
    entry.write_bytes(entry.read_bytes()[:200])
    assert fresh()(2) == 4
    mended = fresh()
    assert mended(2) == 4
    assert not mended.stats.cache_misses


def test_stored_code_that_allocates_runs_without_the_compiler_being_imported(fresh, tmp_path):
    source = "import numpy as np\n" + SOURCE.replace("value + value", "np.full(2, value)")
    (tmp_path / "loops.py").write_text(source)
    fresh()(3)
    code = "import sys, loops; print(loops.doubled(3).sum(), 'numba.np.linalg' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.split() == ["6", "False"]
