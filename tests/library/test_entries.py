from collections import Counter
from pathlib import Path

import pytest

from derive.library import CORE, ENTRIES, LEMMAS, NOTES, SOURCES, TOPICS, Origin, position
from derive.rules import ALGORITHMS, RULES
from derive.terms import alpha, subterms

# Each id that the library must cover, and how its statement stands to the notes.
INVENTORY = dict(
    line.split() for line in Path(__file__).with_name("inventory.txt").read_text().splitlines()
)
ORIGINS = {
    "notes": {Origin.PRINTED, Origin.REPAIRED, Origin.IMPLICIT},
    "unprinted": {Origin.REPAIRED, Origin.IMPLICIT},
    "answer": {Origin.ANSWER},
    "beyond": {Origin.BEYOND},
    "misprint": {Origin.MISPRINT},
    "missing-hypothesis": {Origin.MISSING_HYPOTHESIS},
    "temptation": {Origin.TEMPTATION},
}
EXPERIMENTS = {id for id, kind in INVENTORY.items() if kind == "tested"}
PITFALLS = [entry for entry in ENTRIES.values() if entry.expected == "refuted"]


def test_the_library_covers_the_inventory():
    assert set(INVENTORY) - EXPERIMENTS <= set(ENTRIES)
    counts = Counter(ENTRIES[id].expected for id in set(INVENTORY) - EXPERIMENTS)
    assert counts == {"proved": 111, "refuted": 36}


def test_ids_are_unique():
    ids = [claim.id for claim in LEMMAS] + [entry.id for entry in PITFALLS]
    assert len(ids) == len(set(ids))
    assert [entry.id for topic in TOPICS for entry in topic.entries] == list(ENTRIES)


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_an_entry_says_where_it_comes_from(entry):
    assert entry.claim.id == entry.id
    assert entry.claim.unread is None
    assert entry.origin in ORIGINS[INVENTORY.get(entry.id, "beyond")]
    assert (entry.expected == "refuted") == entry.id.startswith("pitfall-")
    assert entry.source in SOURCES or entry.origin in (Origin.BEYOND, Origin.TEMPTATION)


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_a_counterexample_can_name_each_variable(entry):
    variables = set().union(*(x.free for x in (entry.claim.statement, *entry.claim.given)))
    names = [variable.name for variable in variables]
    assert len(names) == len(set(names))
    assert set(entry.example or ()) <= set(names)


@pytest.mark.parametrize("entry", PITFALLS, ids=lambda entry: entry.id)
def test_a_pitfall_is_linked_to_its_repair(entry):
    assert entry.note and entry.repair and entry.repaired_by
    for id in set(entry.repaired_by) - EXPERIMENTS:
        assert ENTRIES[id].expected == "proved"
        assert entry.id in ENTRIES[id].corrects


def test_no_pitfall_is_a_lemma():
    lemmas = {claim.id for claim in LEMMAS}
    assert lemmas & set(ENTRIES) == set(ENTRIES) - {entry.id for entry in PITFALLS}


def test_at_most_a_third_of_the_pitfalls_store_an_example():
    assert sum(entry.example is not None for entry in PITFALLS) <= 12


def test_no_comparison_has_one_term_on_both_sides():
    for claim in LEMMAS:
        for node in subterms(claim.statement):
            if node.op in ("eq", "le", "ge") and all(side.free for side in node.args):
                left, right = map(alpha, node.args)
                assert left is not right or left.op == "var", claim.id


def test_the_notes_come_in_their_order():
    places = [position(ENTRIES[id].source) for id in NOTES]
    assert places == sorted(places)
    assert places[-1] < len(SOURCES)
    assert set(CORE) <= set(NOTES)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_rule_is_a_term_of_its_claim(rule):
    nodes = subterms(ENTRIES[rule.claim].claim.statement)
    assert any(node.op == "defined" and node.data is rule.definition for node in nodes)


def test_algorithms_rest_on_true_claims():
    true = {id for id, entry in ENTRIES.items() if entry.expected == "proved"} | EXPERIMENTS
    assert {id for algorithm in ALGORITHMS.values() for id in algorithm.rests_on} <= true
