"""How long checking takes, through the command line, Python and pytest.

Every figure is a ratio of two wall-clock times from this run, each the least of `--repeats`
runs of a whole process. The yardstick is `python -c "import sympy, cvxpy"`. All processes share
a fresh bytecode cache, filled by one untimed run, as an installed package has. rlproof stores no
proof, so each run searches anew. Memory is the peak resident size of the largest process.

The SymPy route proves the performance-difference lemma and the policy gradient theorem for 3
states and 2 actions only, as polynomial identities with denominators cleared through adjugates.
Its time leaves out imports. Ours is the sum of the two claims' `seconds` in a fresh process, for
all sizes, with the proof search, the lemmas and the evaluation on 1,000 MDPs.

The folder holds generated homework: each document has steps of its own, true and false. The
default sizes take a few minutes; `--documents 200` gives the full folder.

Usage: python benchmarks/checking.py [--repeats 2] [--documents 60] [--only PART...]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

RLPROOF = ("-m", "rlproof")
Row = tuple[str, str, str, str]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    @property
    def steps(self) -> list[dict[str, Any]]:
        return json.loads(self.output)["steps"]

    @property
    def verdicts(self) -> list[dict[str, Any]]:
        return [step | {"seconds": 0} for step in self.steps]


class Bench:
    def __init__(self, folder: Path, repeats: int, documents: int) -> None:
        self.folder, self.repeats, self.documents = folder, repeats, documents
        self.environment = os.environ | {
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def start(self, *words: str, **streams: Any) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, *words], cwd=self.folder, env=self.environment, text=True, **streams
        )

    def once(self, *words: str) -> Run:
        started = time.perf_counter()
        with self.start(*words, stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1, 3):
            raise SystemExit(f"{' '.join(words)} exited with {process.returncode}:\n{output}")
        unit = 1e6 if sys.platform == "darwin" else 1e3
        return Run(time.perf_counter() - started, usage.ru_maxrss / unit, output)

    def best(self, *words: str) -> Run:
        return min((self.once(*words) for _ in range(self.repeats)), key=lambda run: run.seconds)

    @cached_property
    def yardstick(self) -> float:
        return min(self.best("-c", "import sympy, cvxpy").seconds for _ in range(2))

    def row(self, work: str, seconds: float, target: str = "") -> Row:
        return work, f"{seconds:.2f} s", f"{seconds / self.yardstick:.2f} × the import", target

    def write(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        return name


def claim_file(count: int) -> str:
    """Distinct claims, of which one in five is false."""
    claims = (
        f"Claim(Eq(Sum(pi(a | s) * (Q[pi](s, a) + {n}), a), V[pi](s) + {n + (n % 5 == 4)}))\n"
        for n in range(count)
    )
    return "from derive import *\n" + "".join(claims)


def homework(number: int, steps: int = 3) -> str:
    """A document whose steps stand in no other, so that none is answered from memory."""
    forms = (
        r"\sum_a \pi(a|s) (Q^\pi(s,a) + @) = V^\pi(s) + @",
        r"@ A^\pi(s,a) = @ Q^\pi(s,a) - @ V^\pi(s)",
        r"@ V^\pi(s) \le @ \max_a Q^\pi(s,a)",
        r"@ Q^\pi(s,a) = @ \sum_{s'} P(s'|s,a) (r(s,a,s') + \gamma V^\pi(s'))",
        r"@ Q^\pi(s,a) = @ \sum_{s'} P(s'|s,a) (r(s,a,s') + V^\pi(s'))",
    )
    chosen = enumerate(random.Random(number).choices(forms, k=steps), 2 + number * steps)
    return "".join(f"We have\n\n$${form.replace('@', str(n))}$$\n\n" for n, form in chosen)


def by_adjugates(states: int = 3) -> None:
    """Both identities at one size. The row of a policy is (x, 1 − x)."""
    shapes = {"P": (states, 2, states - 1), "R": (states, 2), "mu": states - 1}
    shapes |= {"old": states, "new": states, "direction": states, "gamma": 1}
    symbols = {name: sympy.symarray(name, shape) for name, shape in shapes.items()}
    ring = sympy.ZZ.poly_ring(*(x for array in symbols.values() for x in array.flat))
    for array in symbols.values():
        array.flat = [ring(x) for x in array.flat]
    (gamma,), R, every = symbols["gamma"], symbols["R"], range(states)
    P = [[[*row, 1 - sum(row)] for row in rows] for rows in symbols["P"]]
    mu = [*symbols["mu"], 1 - sum(symbols["mu"])]

    def solved(x: Any) -> tuple[Any, ...]:
        """The determinant; and, each times it: J, the visitation and V."""
        moves = [[x[s] * P[s][0][y] + (1 - x[s]) * P[s][1][y] for y in every] for s in every]
        rows = [[int(s == y) - gamma * moves[s][y] for y in every] for s in every]
        adjugate, det = DomainMatrix(rows, (states, states), ring).adj_det()
        inverse = adjugate.to_list()
        rewards = [x[s] * R[s, 0] + (1 - x[s]) * R[s, 1] for s in every]
        v = [sum(inverse[s][y] * rewards[y] for y in every) for s in every]
        visits = [sum(mu[s] * inverse[s][y] for s in every) for y in every]
        return det, sum(mu[s] * v[s] for s in every), visits, v

    def action_values(det: Any, v: Any) -> list[list[Any]]:
        ahead = [[sum(P[s][a][y] * v[y] for y in every) for a in (0, 1)] for s in every]
        return [[det * R[s, a] + gamma * ahead[s][a] for a in (0, 1)] for s in every]

    old, new, direction = symbols["old"], symbols["new"], symbols["direction"]
    det, J, visits, v = solved(old)
    q = action_values(det, v)
    new_det, new_J, new_visits, _ = solved(new)
    gains = (new[s] * q[s][0] + (1 - new[s]) * q[s][1] - v[s] for s in every)
    assert new_J * det - J * new_det == sum(x * y for x, y in zip(new_visits, gains, strict=True))
    dJ, d_det = (sum(direction[s] * f.diff(old[s]) for s in every) for f in (J, det))
    slope = sum(visits[s] * direction[s] * (q[s][0] - q[s][1]) for s in every)
    assert dJ * det - J * d_det == slope


def start_up(bench: Bench) -> Iterator[Row]:
    yield bench.row("`rlproof --help`", bench.best(*RLPROOF, "--help").seconds, "at most 0.33")
    one = bench.write("one.py", claim_file(1))
    python = "import rlproof; from derive import gamma; assert rlproof.check(gamma <= 1)"
    matches = (
        "from rlproof.testing import assert_matches\n"
        "assert_matches(lambda r, next_v, gamma: r + gamma * next_v, 'td_target')"
    )
    for work, words in {
        "`rlproof list`": (*RLPROOF, "list"),
        "`rlproof explain performance-difference`": (*RLPROOF, "explain", "performance-difference"),
        "One claim, by `rlproof check`": (*RLPROOF, "check", one),
        "One claim, by `rlproof.check`": ("-c", python),
        "One claim, by `pytest --rlproof`": ("-m", "pytest", "--rlproof", one),
        "One function, by `assert_matches`": ("-c", matches),
    }.items():
        yield bench.row(work, bench.best(*words).seconds)


def against_sympy(bench: Bench) -> Iterator[Row]:
    ours, theirs = [], []
    for _ in range(bench.repeats):
        run = bench.once(*RLPROOF, "check", "performance-difference", "policy-gradient", "--json")
        assert [step["verdict"] for step in run.steps] == ["proved", "proved"]
        ours.append(sum(step["seconds"] for step in run.steps))
        started = time.perf_counter()
        by_adjugates()
        theirs.append(time.perf_counter() - started)
    ratio = f"{min(theirs) / min(ours):.1f} × as fast as SymPy at 3 states ({min(theirs):.2f} s)"
    yield (
        "`performance-difference` and `policy-gradient`",
        f"{min(ours):.2f} s",
        ratio,
        "at least 5",
    )


def _library_rows(bench: Bench, work: str, run: Run, most: int, memory: int) -> Iterator[Row]:
    right = sum(step["verdict"] == step["expected"] for step in run.steps)
    yield bench.row(
        f"{work}: {right} of {len(run.steps)} as expected", run.seconds, f"at most {most}"
    )
    yield f"{work}: memory of one process", f"{run.megabytes:.0f} MB", "", f"under {memory:,} MB"


def core(bench: Bench) -> Iterator[Row]:
    run = bench.best(*RLPROOF, "check", "core", "--json")
    yield from _library_rows(bench, "`rlproof check core`", run, 8, 500)


def library(bench: Bench) -> Iterator[Row]:
    from derive.library import ENTRIES

    run = bench.once(*RLPROOF, "check", *ENTRIES, "--json", "--jobs", "2")
    yield from _library_rows(bench, "Every claim and pitfall, on two cores", run, 60, 1000)


def growth(bench: Bench) -> Iterator[Row]:
    files = {count: bench.write(f"many{count}.py", claim_file(count)) for count in (20, 200)}
    few, many = (bench.once(*RLPROOF, "check", file, "--jobs", "1") for file in files.values())
    ratios = f"{many.seconds / few.seconds:.1f} × the time of 20 claims"
    ratios += f", {many.megabytes / few.megabytes:.2f} × the memory"
    yield "200 claims, by `rlproof check`", f"{many.seconds:.2f} s", ratios, "at most 10"
    tests = bench.once("-m", "pytest", "--rlproof", "--tb=line", files[200]).seconds
    ratio = f"{tests / many.seconds:.2f} × the command"
    yield "200 claims, by `pytest --rlproof`", f"{tests:.2f} s", ratio, ""


def two_cores(bench: Bench) -> Iterator[Row]:
    for number in range(bench.documents):
        bench.write(f"course/{number}.md", homework(number))
    one, two = (bench.once(*RLPROOF, "check", "course", "--json", "-j", n) for n in "12")
    assert one.verdicts == two.verdicts
    work = f"A folder of {bench.documents} documents, `--jobs 2`"
    ratio = f"{one.seconds / two.seconds:.2f} × as fast as `--jobs 1`"
    yield work, f"{two.seconds:.2f} s", ratio, "at least 1.7, for 200"


def watching(bench: Bench) -> Iterator[Row]:
    text = homework(0, steps=30)
    name = bench.write("watched.md", text)
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with bench.start(*RLPROOF, "check", name, "--watch", **streams) as process:
        rounds = (line for line in process.stderr if "checked anew" in line)
        started = time.perf_counter()
        next(rounds)
        edited = time.perf_counter()
        bench.write(name, text.replace("16", "99"))
        count = next(rounds).removeprefix("rlproof: ").partition(".")[0]
        seconds = time.perf_counter() - edited
        process.terminate()
    ratio = f"{seconds / (edited - started):.2f} × the first check; {count}"
    yield "`--watch`, after editing one step", f"{seconds:.2f} s", ratio, "only what it affects"


PARTS = (start_up, against_sympy, core, library, growth, two_cores, watching)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--documents", type=int, default=60)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.repeats, options.documents)
        bench.once(*RLPROOF, "check", "npg-step", "pitfall-trpo-bound-kl", "0 < 1", "--jobs", "2")
        print("| Work | Measured | Ratio | Target |\n|---|---|---|---|")
        print(f'| `python -c "import sympy, cvxpy"` | {bench.yardstick:.2f} s | | |')
        for part in PARTS:
            for row in part(bench) if part.__name__ in (options.only or [part.__name__]) else ():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
