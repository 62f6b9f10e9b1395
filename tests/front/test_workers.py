"""`--jobs` and `--scheduler` give the output of one process, whatever happens to a worker."""

import socket
import sys
from pathlib import Path

import pytest

from rlproof import workers

# A claim that runs some code in the worker that receives it.
ON_ARRIVAL = """
class OnArrival:
    def __reduce__(self):
        return exec, ({code!r}, {{}})
Claim(gamma <= 9).changed(extra=OnArrival())"""
KILL = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"


@pytest.fixture
def targets(claims, write):
    for n in range(1, 5):
        write(f"handed-in/{n}.md", f"$$\\gamma \\le {n}$$\n\n$$\\gamma^{n} \\ge \\gamma$$\n")
    return ["bellman-q", claims("true", "false", "foreign", name="first.py"), "handed-in"]


def test_jobs_do_not_change_the_output(cli, python, targets):
    alone = cli("check", *targets, "--jobs", "1")
    together = python("-m", "rlproof", "check", *targets, "--jobs", "2")
    assert together == alone
    assert "12 steps" in alone.out


def test_a_killed_worker_is_no_verdict(python, claims):
    name = claims("wrong", ON_ARRIVAL.format(code=KILL))
    run = python("-m", "rlproof", "check", name, "--jobs", "2", "--json")
    assert run.refused("a worker process was killed", status=4)


def test_a_cluster_that_loses_a_worker_gives_the_same_output(cli, claims, targets, monkeypatch):
    distributed = pytest.importorskip("distributed")
    here, killed = Path.cwd(), Path("killed").resolve()
    once = f"import os\nif not os.path.exists({str(killed)!r}): os.mkdir({str(killed)!r}); {KILL}"
    targets.insert(2, claims(ON_ARRIVAL.format(code=once)))
    alone = cli("check", *targets, "--json", "--jobs", "1")

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")  # So the workers cannot open the targets.
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        monkeypatch.chdir(here)
        run = cli("check", *targets, "--json", "--scheduler", cluster.scheduler_address)
    assert killed.exists()
    assert (run.status, run.steps) == (alone.status, alone.steps)


def test_a_scheduler_that_is_not_there_is_named(cli, claims, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECTION_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and not listening.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert cli("check", claims("easy"), "--scheduler", address).refused("cannot reach", address)


def test_without_dask_the_extra_is_named(cli, claims, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("check", claims("easy"), "--scheduler", "unused").refused("rlproof[dask]")
