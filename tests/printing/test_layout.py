"""Abbreviations and line breaks change how a formula looks, and nothing else."""

from functools import reduce
from operator import add

import pytest

from derive.definitions import V
from derive.library import ENTRIES, LEMMAS
from derive.limits import CLAIM_DEPTH
from derive.notation import Eq, Exists, Family, Indicator, Lambda, Sum, exp
from derive.printing import Printer, latex, plain, text
from derive.printing.abbreviations import Abbreviations
from derive.sorts import TIME
from derive.symbols import Actions, States, a, k, pi, s, s1, t
from derive.terms import alpha, substitute

choice = Family("c", TIME, States, values=Actions)
x = Family("x")


def playing(time):
    return Lambda((s1, a), Indicator(Eq(a, choice(time, s1))))


def shortened(term):
    names = Abbreviations(printer := Printer([term]))
    short = names.shorten(term)
    return [plain(printer.box(short)), *map(plain, names.explanations())]


def test_a_family_gets_one_name_for_every_time():
    assert shortened(V[playing(k + 1)](s) >= Sum(V[playing(t)](s), (t, 0, k))) == [
        "V^{π̃_{k+1}}(s) ≥ Σ_{t=0}^k V^{π̃_t}(s)",
        "π̃_t(a|s) := 𝟙[a = c_t(s)]",
    ]


def test_a_family_that_uses_a_bound_number_keeps_it_in_sight():
    term = Exists(x, V[Lambda((s1, a), x**2 + pi(a | s1))](s) > 0)
    assert shortened(term) == [text(term)]


def test_a_new_name_is_not_one_in_use():
    taken = Family("other", States, Actions, latex=r"\tilde\pi")
    formula, _ = shortened(V[playing(0)](s) - V[taken](s))
    assert formula == "V^{π̌}(s) − V^{π̃}(s)"


def test_putting_the_meanings_back_gives_each_claim_again():
    made = 0
    for claim in (*LEMMAS, *(entry.claim for entry in ENTRIES.values())):
        names = Abbreviations(Printer([claim.statement, *claim.given]))
        for term in (claim.statement, *claim.given):
            back = names.shorten(term)
            for name, meaning in reversed(names.meanings.items()):
                back = substitute(back, {name: meaning})
            assert alpha(back) is alpha(term), claim.id
        made += len(names.meanings)
    assert made


def test_a_long_relation_breaks_before_its_sign():
    side = reduce(add, (n * V[pi](s) for n in range(2, 9)))
    first, second, third, fourth = text(side <= side + 1, width=50).splitlines()
    assert third.startswith("    ≤ 2 V^π(s)")
    assert "≤" not in first + second + fourth


@pytest.mark.parametrize("wrap", [exp, lambda y: 1 / y, lambda y: x - y, lambda y: x**y, abs])
def test_the_deepest_claim_prints(wrap):
    term = reduce(lambda inner, _: wrap(inner), range(CLAIM_DEPTH), x)
    assert text(term, width=60).count("x") == latex(term).count("x") > 0
