"""The long run of the tests in tests/soundness: mutants of the library, and generated statements.

The evaluator tries each claim on 64 cases. If it confirms a counterexample exactly, the prover is
asked for a proof, which would be a false one. A statement that is true by construction must not
be refuted. The exit status is 1 if either happens, or an exception.

Usage: python benchmarks/soundness.py [--statements N] [--core N] [--mutants N] [--jobs N]
"""

import argparse
import sys
import traceback
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

sys.path.insert(0, str(Path(__file__).parents[1]))

from rlproof.garbage import seldom_collected
from tests.soundness import trials
from tests.soundness.statements import KINDS

OUTCOMES = (trials.FALSE, trials.STANDS, trials.UNTESTED)
CRASH = "exception"
FAULTS = (trials.FALSE_PROOF, trials.FALSE_REFUTATION, CRASH)
BATCH = 100


def attempt(trial, kind, number):
    try:
        return trial(kind, number)
    except Exception as error:
        print(kind, number, *traceback.format_exception(error, limit=-2), file=sys.stderr)
        return CRASH


def batch(trial, kind, numbers):
    with seldom_collected():
        return [(number, attempt(trial, kind, number)) for number in numbers]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--statements", type=int, default=100_000)
    parser.add_argument("--core", type=int, default=300, help="mutants of the core claims")
    parser.add_argument("--mutants", type=int, default=1_700, help="mutants of the other claims")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    runs = [
        ("mutants of the core claims", trials.of_mutant, True, options.core),
        ("mutants of the other claims", trials.of_mutant, False, options.mutants),
        *((kind, trials.of_statement, kind, -(-options.statements // 3)) for kind in KINDS),
    ]
    print("| Claims | Number |", " | ".join((*OUTCOMES, *FAULTS)), "|")
    print("|---" * (2 + len(OUTCOMES) + len(FAULTS)) + "|")
    faults = []
    for name, trial, kind, size in runs:
        if trial is trials.of_mutant:
            size = min(size, len(trials.library_mutants(kind)))
        parts = (range(at, min(at + BATCH, size)) for at in range(0, size, BATCH))
        batches = Parallel(options.jobs)(delayed(batch)(trial, kind, part) for part in parts)
        found = [pair for done in batches for pair in done]
        counts = Counter(outcome for _, outcome in found)
        cells = (f"{counts[outcome]:,}" for outcome in (*OUTCOMES, *FAULTS))
        print(f"| {name} | {size:,} |", " | ".join(cells), "|", flush=True)
        faults += [f"{outcome}: {name}, {n}" for n, outcome in found if outcome in FAULTS]
    print(*faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
