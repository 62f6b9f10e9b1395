"""The evaluator beside a NumPy loop, the cost of testing the library, and the search's reach.

    python benchmarks/evaluation.py [--mutants N] [--times K]

`--mutants` also takes a seeded sample of N mutants of the library's claims, and gives K times
the budget to each that is neither refuted by default nor proved. That takes K/10 seconds each.
All times are processor times.
"""

from __future__ import annotations

import argparse
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from derive.library import ENTRIES, LEMMAS
from derive.mutate import mutants
from derive.prover import Prover
from numeric.evaluate import evaluate_batch
from numeric.search import BUDGET, examine

COUNT = 10_000


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = work(*args, **options)
    return time.process_time() - started, result


def models(states: int, actions: int) -> dict[str, Any]:
    generator = np.random.default_rng(0)
    return {
        "gamma": generator.uniform(0.1, 0.95, COUNT),
        "P": generator.dirichlet(np.ones(states), (COUNT, states, actions)),
        "r": generator.normal(size=(COUNT, states, actions, states)),
        "start": generator.dirichlet(np.ones(states), COUNT),
        "pi": generator.dirichlet(np.ones(actions), (COUNT, states)),
        "pi_new": generator.dirichlet(np.ones(actions), (COUNT, states)),
    }


def by_hand(cases: dict[str, Any]) -> list[bool]:
    """The performance difference lemma, one MDP at a time."""
    holds, identity = [], np.eye(cases["P"].shape[1])
    for gamma, P, r, start, pi, pi_new in zip(*cases.values(), strict=True):
        R = (P * r).sum(2)
        old, new = (identity - gamma * np.einsum("sa,sat->st", p, P) for p in (pi, pi_new))
        V, V_new = np.linalg.solve(old, (pi * R).sum(1)), np.linalg.solve(new, (pi_new * R).sum(1))
        advantage = R + gamma * P @ V - V[:, None]
        gain = np.linalg.solve(new.T, start) @ (pi_new * advantage).sum(1)
        holds.append(abs(start @ (V_new - V) - gain) < 1e-9)
    return holds


def evaluation() -> None:
    print("| `performance-difference` on 10,000 MDPs | NumPy loop | evaluator | ratio |")
    print("|---|---|---|---|")
    statement = ENTRIES["performance-difference"].claim.statement
    for states, actions in ((2, 2), (3, 2), (4, 3), (5, 3)):
        cases, loops, ours = models(states, actions), [], []
        for _ in range(3):
            loops.append(timed(by_hand, cases))
            ours.append(timed(evaluate_batch, statement, cases))
        assert all(loops[0][1]) and ours[0][1].all()
        loop, our = (min(seconds for seconds, _ in runs) for runs in (loops, ours))
        sizes = f"{states} states, {actions} actions"
        print(f"| {sizes} | {loop * 1e3:.0f} ms | {our * 1e3:.1f} ms | {loop / our:.1f}× |")


def library() -> None:
    print("\n| Work | Count | Median | Slowest | In all |\n|---|---|---|---|---|")
    true = [entry for entry in ENTRIES.values() if entry.expected == "proved"]
    false = [entry for entry in ENTRIES.values() if entry.expected == "refuted"]
    for work, entries, options in (
        ("a first look at a claim", true, {"cases": 64, "budget": 0}),
        ("1,000 cases of a claim", true, {"budget": 0}),
        ("refuting and shrinking a pitfall", false, {}),
    ):
        runs = [timed(examine, e.claim, example=e.example, **options) for e in entries]
        seconds = [each for each, _ in runs]
        middle, most = statistics.median(seconds) * 1e3, max(seconds) * 1e3
        print(f"| {work} | {len(runs)} | {middle:.0f} ms | {most:.0f} ms | {sum(seconds):.1f} s |")
    found = [evidence.counterexample for _, evidence in runs if evidence.counterexample]
    print(f"\nPitfalls refuted: {len(found)}, from a stored example {sum(f.stored for f in found)}")


def reach(count: int, times: int) -> None:
    true = (entry for entry in ENTRIES.values() if entry.expected == "proved")
    claims = [mutant.claim for entry in true for mutant in mutants(entry.claim)]
    sample = random.Random(0).sample(claims, count)
    rest = [claim for claim in sample if not examine(claim).counterexample]
    prover = Prover(LEMMAS)
    unproved = (claim for claim in rest if prover.prove(claim) is None)
    missed = sum(bool(examine(claim, budget=times * BUDGET).counterexample) for claim in unproved)
    found = count - len(rest)
    print(f"\n| Mutants | Refuted by default | With {times} times the budget | Share |")
    print("|---|---|---|---|")
    share = found / (found + missed)
    print(f"| {count} of {len(claims):,} | {found} | {found + missed} | {share:.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mutants", type=int, default=0)
    parser.add_argument("--times", type=int, default=100)
    arguments = parser.parse_args()
    evaluation()
    library()
    if arguments.mutants:
        reach(arguments.mutants, arguments.times)
