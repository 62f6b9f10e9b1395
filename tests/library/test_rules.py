"""The algorithms run the very formulas that the library's claims are about."""

from dataclasses import replace

import pytest

from derive import codegen
from derive.library import ENTRIES, LEMMAS
from derive.prover import Prover
from derive.rules import RULES
from derive.terms import Term
from numeric.search import examine


def with_definition(term, old, new):
    args = tuple(with_definition(arg, old, new) for arg in term.args)
    if term.op != "defined":
        return Term(term.op, args, term.data)
    if term.data is old:
        return Term(term.op, args, new)
    body = with_definition(term.data.body, old, new)
    return Term(
        term.op, args, term.data if body is term.data.body else replace(term.data, body=body)
    )


def corrupted(rule, body):
    claim = ENTRIES[rule.claim].claim
    wrong = replace(rule.definition, body=body)
    return claim.changed(statement=with_definition(claim.statement, rule.definition, wrong))


def test_the_generated_module_is_not_stale():
    fresh = codegen.module(RULES.values())
    assert codegen.TARGET.read_text(encoding="utf-8") == fresh, "run python -m derive.codegen"


@pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))
def test_a_corrupted_rule_makes_its_claim_false(rule):
    body = rule.definition.body
    assert any(examine(corrupted(rule, x)).counterexample for x in (body + 1, body / 100 - 1))


@pytest.mark.parametrize("name", ["backup", "td_error", "flow"])
def test_a_corrupted_rule_fails_its_proof(name):
    rule, prover = RULES[name], Prover(LEMMAS)
    assert prover.prove(corrupted(rule, rule.definition.body + 0), budget=1000)
    assert not prover.prove(corrupted(rule, rule.definition.body + 1), budget=1000)
