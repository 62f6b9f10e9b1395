"""Set the prover and the evaluator against each other. `benchmarks/soundness.py` runs more."""

from functools import cache
from random import Random

from derive.library import CORE, ENTRIES, LEMMAS
from derive.mutate import mutants
from derive.prover import Prover
from numeric.search import examine

from .statements import TRUE, generated

FALSE_PROOF, FALSE_REFUTATION = "false proof", "false refutation"
FALSE, STANDS, UNTESTED = "false and not proved", "not refuted", "not evaluated"
SMALL_BUDGET = 150  # Steps of proof search for a generated statement, which is small.
MUTANT_BUDGET = 400  # For a mutant, beside what its hints add.


@cache
def prover(with_library):
    return Prover(LEMMAS if with_library else ())


def outcome(claim, with_library, budget, true=False):
    """The evaluator goes first, and the prover is then asked for what it has shown false."""
    evidence = examine(claim, cases=64, budget=0)
    if evidence.counterexample is None:
        return STANDS if evidence.cases else UNTESTED
    if true:
        return FALSE_REFUTATION
    return FALSE_PROOF if prover(with_library).prove(claim, budget=budget) else FALSE


def of_statement(kind, seed):
    return outcome(generated(kind, seed), False, SMALL_BUDGET, true=kind == TRUE)


@cache
def library_mutants(core):
    """Every mutant of the core claims, or of the others, in a seeded order."""
    entries = (e for e in ENTRIES.values() if e.expected == "proved" and (e.id in CORE) == core)
    found = [mutant.claim for entry in entries for mutant in mutants(entry.claim)]
    Random(0).shuffle(found)
    return found


def of_mutant(core, number):
    return outcome(library_mutants(core)[number], True, MUTANT_BUDGET)
