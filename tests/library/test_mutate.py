from derive.claim import Claim
from derive.definitions import J
from derive.library import ENTRIES
from derive.mutate import mutants, rewrites
from derive.notation import Chain, Eq, Family, Sum
from derive.symbols import P, States, a, gamma, pi, pi_new, s, s1
from derive.terms import alpha

v, c = Family("v", States), Family("c")


def statements(variants, kind):
    return {variant.claim.statement for variant in variants if variant.kind == kind}


def test_each_kind_of_slip():
    def step(value):
        return Sum(P(s1 | s, a) * value, s1)

    found = mutants(Claim(step(v(s1)) * gamma + 2 <= c))
    assert statements(found, "sign") == {step(v(s1)) * gamma - 2 <= c}
    assert statements(found, "dropped discount") == {step(v(s1)) * 1 + 2 <= c}
    assert (step(v(s)) * gamma + 2 <= c) in statements(found, "swapped index")
    assert (step(v(s1)) * gamma + 3 <= c) in statements(found, "constant")
    assert (step(v(s1)) * gamma + 2 >= c) in statements(found, "relation")


def test_policies_are_swapped_but_unwritten_arguments_are_left_alone():
    found = mutants(Claim(J[pi_new] >= J[pi]))
    assert statements(found, "swapped letter") == {J[pi] >= J[pi], J[pi_new] >= J[pi_new]}
    assert not statements(found, "dropped discount")


def test_each_hypothesis_is_dropped_in_turn():
    claim = Claim(gamma * c <= c, given=[c >= 0])
    kept = [set(m.claim.hypotheses) for m in mutants(claim) if m.kind == "dropped hypothesis"]
    assert kept == [set(claim.hypotheses) - {h} for h in claim.hypotheses]


def test_the_library_gives_thousands_of_different_mutants():
    total = 0
    for entry in ENTRIES.values():
        if entry.expected == "proved":
            claims = [entry.claim, *(mutant.claim for mutant in mutants(entry.claim))]
            keys = {(alpha(claim.statement), claim.hypotheses) for claim in claims}
            assert len(keys) == len(claims) > 1, entry.id
            assert all(claim.statement.free <= entry.claim.statement.free for claim in claims)
            total += len(claims) - 1
    assert total >= 2000


def test_rewrites():
    entry = P(s1 | s, a) * v(s1)
    claim = Claim(Sum(entry, a, s1) <= c + 1)
    found = {variant.kind: variant.claim.statement for variant in rewrites(claim)}
    assert found["swapped sides"] is (c + 1 >= Sum(entry, a, s1))
    assert found["reordered sums"] is (Sum(entry, s1, a) <= c + 1)
    assert found["reordered terms and factors"] is (Sum(v(s1) * P(s1 | s, a), a, s1) <= 1 + c)
    assert found["renamed indices"] is not claim.statement
    assert alpha(found["renamed indices"]) is alpha(claim.statement)


def test_renaming_captures_no_index_in_the_library():
    for entry in ENTRIES.values():
        for statement in statements(rewrites(entry.claim), "renamed indices"):
            assert alpha(statement) is alpha(entry.claim.statement), entry.id


def test_a_changed_chain_is_no_longer_shown_as_one():
    (swapped,) = statements(rewrites(Claim(Chain(c, gamma, 0))), "swapped sides")
    assert swapped.data is None
    assert swapped.args == (Eq(gamma, c), Eq(0, gamma))
