"""Planning as a process meets it: imports, the cache of compiled code, and Ctrl-C."""

import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numba
import pytest

import algos
from numeric import MDP

KERNEL = """
from numeric.compiled import {0}

@{0}
def double(x):
    return 2 * x
"""
SECOND_PROCESS = """
import sys, algos, numeric
from numba.core import event
with event.install_recorder("numba:compile") as compilations:
    assert algos.solve(numeric.MDP.from_gymnasium("Taxi-v4", 0.99)).converged
print(len(compilations.buffer), *sorted({"cvxpy", "scipy.linalg", "sympy"} & sys.modules.keys()))
"""


def test_a_second_process_compiles_nothing_and_loads_no_algebra():
    algos.solve(MDP.from_gymnasium("Taxi-v4", 0.99))
    command = [sys.executable, "-c", SECOND_PROCESS]
    assert subprocess.check_output(command, text=True, timeout=300).split() == ["0"]


@pytest.mark.parametrize("decorator", ["compiled", "kernel"])
@pytest.mark.parametrize("blocked", ["from the start", "later"])
def test_kernels_run_where_no_cache_can_be_written(blocked, decorator, tmp_path, monkeypatch):
    source, cache = tmp_path / "kernel.py", tmp_path / "__pycache__"
    source.write_text(KERNEL.format(decorator))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    if blocked == "from the start":
        cache.touch()
    double = runpy.run_path(str(source), run_name="builtins")["double"]
    if blocked == "later":
        cache.rmdir()
        cache.touch()
    assert double(21) == 42
    assert list(Path(tmp_path).rglob("*.nbi")) == []


def test_ctrl_c_stops_a_long_solve():
    endless = algos.models.garnet(200, gamma=1 - 1e-12)
    algos.value_iteration(endless, max_iter=2)
    ctrl_c = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ctrl_c.start()
            algos.value_iteration(endless, max_iter=10**7)
    finally:
        ctrl_c.cancel()
        signal.signal(signal.SIGINT, usual)
