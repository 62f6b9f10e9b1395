"""A fault ends with one message and its own exit status, and is never taken for a verdict."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from derive.prover import Prover

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and devices")


@pytest.fixture(autouse=True)
def _heed_ctrl_c():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("number", "word", "status"),
    [(signal.SIGINT, "interrupted", 130), (signal.SIGTERM, "terminated", 143)],
)
def test_a_signal_during_a_proof(cli, claims, monkeypatch, number, word, status):
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: signal.raise_signal(number))
    assert cli("check", claims("easy"), "--json").refused(word, status=status)


@pytest.mark.parametrize(
    "code",
    [
        "try: signal.raise_signal(2)\nexcept KeyboardInterrupt: raise ImportError",
        "class Finalised:\n  def __del__(self): signal.raise_signal(2)\nFinalised()",
    ],
)
def test_ctrl_c_counts_even_if_it_is_caught_or_dropped(cli, claims, code):
    run = cli("check", claims("import signal", code, "easy"))
    assert (run.status, run.err) == (130, "rlproof: interrupted\n")


def test_running_out_of_memory(cli, claims, monkeypatch):
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: bytes(2**62))
    assert cli("check", claims("easy")).refused("out of memory", status=4)


def test_a_full_disk(python, claims):
    with open("/dev/full", "w") as full:
        run = python("-m", "rlproof", "check", claims("wrong"), "--json", stdout=full)
    assert run.refused("cannot write the output: No space left")


def test_a_closed_pipe(python):
    reader, writer = os.pipe()
    os.close(reader)
    run = python("-m", "rlproof", "--help", stdout=writer, PYTHONUNBUFFERED="")
    os.close(writer)
    assert run.refused("the output was closed", status=141)


def test_two_runs_at_once_agree_and_write_nothing(python, claims):
    """Writing nothing is also what lets a check run from a read-only install."""
    guard = """if True:
        import os, sys
        def refuse(event, args):
            writes = event == "open" and isinstance(args[0], str) and args[2] & os.O_ACCMODE
            if writes or event in ("os.mkdir", "os.rename"):
                os._exit(77)
        sys.addaudithook(refuse)
        from rlproof.cli import main
        main()
    """
    words = ["-B", "-c", guard, "check", claims("true", "false"), "--json"]
    with ThreadPoolExecutor() as pool:
        one, two = pool.map(lambda n: python(*words, PYTHONHASHSEED=n), "12")
    assert (one.status, two.status, one.steps) == (1, 1, two.steps)
    assert sorted(Path().iterdir()) == [Path(".git"), Path("claims.py")]
