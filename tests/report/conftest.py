"""Results made by hand, of shapes that a check may give, and a way to compile their reports."""

import math
import re
import shutil
import subprocess
from dataclasses import replace
from functools import reduce
from operator import add, mul

import pytest

import rlproof
from derive.claim import Claim
from derive.definitions import KL, A, J, Q, V
from derive.library import ENTRIES
from derive.limits import CLAIM_DEPTH
from derive.notation import And, Eq, Family, Max, Mean, Sum, exp, log, sqrt
from derive.prover import Link, Passage
from derive.symbols import P, R, a, gamma, mu, pi, pi_new, r, s, s1
from derive.terms import variable_of
from numeric.search import Counterexample
from numeric.search.evidence import Quantity
from rlproof.experiments import Curve, Outcome
from rlproof.results import Result, Step, Verdict

HOSTILE = (
    r"\input{secret}\write18{touch pwned}\end{document} $x$ & #1 50% ^^5c _ ~ }{ "
    '<script>document.title="pwned"</script><img src=x> "\x1b[31m \u202e 策略 naïve'
)


def _awkward_sides():
    step = Sum(P(s1 | s, a) * (r(s, a, s1) + gamma * V[pi](s1)), s1)
    long_sum = reduce(add, (n * gamma**n * Sum(pi(a | s) * step, a) for n in range(2, 9)))
    long_product = reduce(mul, (V[pi](s) + n for n in range(1, 18)))
    return [
        V[pi](s),
        Sum(pi(a | s) * step, a),
        long_sum,
        long_product,
        long_sum / long_product,
        sqrt(long_sum) + exp(long_sum) - log(long_product),
        gamma**long_sum + abs(long_sum) ** 2,
        Mean(Q[pi](s, a), (a, pi(a | s) * exp(step * step * step * step) / long_sum)),
        reduce(lambda inner, _: 1 / exp(gamma**inner), range(CLAIM_DEPTH // 3), gamma),
        Max(A[pi_new](s, a), a) + KL(pi(a | s), pi_new(a | s), a),
    ]


def _derivations():
    first, *rest = sides = _awkward_sides()
    reasons = ["bellman-v", "Σ_a π(a|s) = 1", "a reason that goes on and on, " * 9, "", "x" * 150]
    links = tuple(Link("le", side, reasons[n % 5]) for n, side in enumerate(rest))
    passages = (
        Passage(first, links, "by induction on t"),
        Passage(sides[2], links[:2]),
        Passage(And(*(first <= side for side in rest[:3])), (), "the above"),
    )
    claim = Claim(first <= sides[4], given=[first <= sides[2], gamma > 0])
    return Step(
        verdict=Verdict.PROVED,
        statement="",
        name="awkward",
        subject=claim,
        derivation=passages,
        assumes=("Banach's fixed-point theorem",),
        cases=1000,
    )


def _refutation(states, actions):
    claim = Claim(J[pi] <= J[pi_new] + Sum(R(s, a), s, a))
    values = {
        "gamma": "1/2",
        "P": [[[f"1/{states}"] * states] * actions] * states,
        "R": [[str(n - 1) for n in range(actions)]] * states,
        "start": ["1"] + ["0"] * (states - 1),
        "pi": [[f"1/{actions}"] * actions] * states,
    }
    found = Counterexample(
        sizes={"S": states, "A": actions},
        values=values,
        variables={v.name: v for v in map(variable_of, (gamma, P, R, mu, pi))},
        indices={},
        relation=claim.statement,
        lhs="7/3",
        rhs="-0.189540…",
        exact=False,
        quantities=(
            Quantity(V[pi](s), (variable_of(s),), ["-123456789/987654321"] * states),
            Quantity(J[pi], (), "7/3"),
        ),
    )
    name = f"{states} by {actions}"
    return Step(
        verdict=Verdict.REFUTED, statement="", name=name, subject=claim, counterexample=found
    )


def _hostile():
    x, y = Family(HOSTILE, latex=r"\input{secret}"), Family("y", latex=rf"\text{{{HOSTILE}}}^^5c")
    step = Step(
        verdict=Verdict.TESTED,
        statement=HOSTILE,
        reason=HOSTILE,
        file=HOSTILE + ".tex",
        line=3,
        name=HOSTILE,
        source=HOSTILE + "\n\n\t" + HOSTILE,
        reading=HOSTILE,
        subject=Claim(Eq(x + y, y + x)),
    )
    return step, replace(step, verdict=Verdict.UNREAD, subject=None, declaration=HOSTILE)


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def outcome():
    steps = tuple(map(float, range(1, 2000)))
    curves = [Curve(f"α = 0.{n}", steps, tuple(n / math.sqrt(t) for t in steps)) for n in (1, 5)]
    curves.append(Curve(HOSTILE, (1.0, 2.0, 3.0), (math.nan, 0.0, 1.0)))
    return Outcome(True, "the error fell", tuple(curves), y_label="‖V − V^π‖", log_y=True)


@pytest.fixture(scope="session")
def gallery():
    """Long formulas, counterexamples of every size, and text that tries to be more than text."""
    lemma = Step(
        verdict=Verdict.PROVED,
        statement="",
        claim="bellman-v",
        subject=ENTRIES["bellman-v"].claim,
    )
    sizes = [(1, 1), (2, 2), (3, 2), (4, 2), (9, 5)]
    steps = (
        replace(_derivations(), lemmas=("bellman-v",), support=(lemma,)),
        *(_refutation(*size) for size in sizes),
        *_hostile(),
    )
    return Result(steps, seed=7, notes=(HOSTILE,))


@pytest.fixture(scope="session")
def pdflatex():
    """Compile a file, and give the text of the PDF. Any complaint of TeX's fails the test."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")

    def run(path, runs=2):
        for _ in range(runs):
            command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
            done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=300)
            log = path.with_suffix(".log").read_text("latin-1")
            assert done.returncode == 0, log[-2000:]
        trouble = r"^.*(?:Overfull|undefined|multiply.defined|Missing char|does not exist|dup).*"
        assert re.findall(trouble, log, re.MULTILINE) == []
        command = ["pdftotext", "-layout", path.with_suffix(".pdf"), "-"]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode()

    return run


@pytest.fixture(scope="session")
def core():
    return rlproof.check("core", seed=3, derivations=True)
