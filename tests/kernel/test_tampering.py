"""A changed or random certificate is refused, or still shows only what is true."""

from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.claim import Claim
from derive.kernel import KernelError, Step, check, conclude
from derive.kernel.rules import _RULES
from derive.notation import And, Eq, Family, ForAll, Implies, Lambda, Ne, Sum
from derive.prover import Prover
from derive.symbols import States, a, gamma, pi, s, s1
from derive.terms import Term, lift, variable_of
from numeric.evaluate import evaluate

x, y, f = Family("x"), Family("y"), Family("f", States)
NUMBERS = [x, y, x - y, f(s), Sum(f(s), s), *map(lift, (0, 1, -1, Fraction(1, 2)))]
FACTS = [x <= y, y <= x, x < y, Eq(x, y), Ne(x, y), f(s) >= 0, ForAll(s, f(s) >= x), x * x < 0]
CASES = [
    {"x": first, "y": second, "f": table, "s": 0, "s'": 1}
    for first, second, table in product((-1, 0, 1), (0, 1), ([0, -1], [1, 2]))
]


def is_sound(step):
    shown = conclude(step)
    statement = Implies(And(*shown.hypotheses), shown.conclusion)
    return all(evaluate(statement, case, {"S": 2}) is not False for case in CASES)


def places(item, path=()):
    """The path to each step and term in a certificate."""
    if isinstance(item, Step | Term):
        yield path, item
    parts = item.arguments if isinstance(item, Step) else item if isinstance(item, tuple) else ()
    for n, part in enumerate(parts):
        yield from places(part, (*path, n))


def replaced(item, path, new):
    if not path:
        return new
    parts = list(item.arguments if isinstance(item, Step) else item)
    parts[path[0]] = replaced(parts[path[0]], path[1:], new)
    return Step(item.rule, tuple(parts)) if isinstance(item, Step) else tuple(parts)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (Claim(gamma * gamma <= gamma), Claim(gamma * gamma < gamma)),
        (Claim(Eq(Sum(pi(a | s) * x, a), x)), Claim(Eq(Sum(pi(a | s) * x, a), y))),
        (Claim(Eq(x * (y / x), y), given=[x > 0]), Claim(Eq(x * (y / x), y), given=[x >= 0])),
        (Claim(x <= abs(x)), Claim(abs(x) <= x)),
    ],
)
def test_no_single_change_makes_a_certificate_prove_a_false_neighbour(true, false):
    certificate = Prover().prove(true).certificate
    assert check(true, certificate) == frozenset()
    for path, old in list(places(certificate))[:150]:
        wanted = false.statement
        changes = [Step("assume", (wanted,))] if isinstance(old, Step) else [wanted, lift(-1)]
        for new in changes:
            with pytest.raises(KernelError):
                check(false, replaced(certificate, path, new))


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_every_random_step_that_is_accepted_is_sound(random):
    steps = [Step("assume", (fact,)) for fact in FACTS] + [Step("axiom", ("square",))]
    pick, made = random.choice, []

    def combination():
        facts = tuple(random.sample(steps, pick((1, 1, 2))))
        total = factor = pick(NUMBERS)
        for fact in facts:
            left, right = conclude(fact).conclusion.args
            total *= right - left
        over = pick(((), (), (s.data,)))
        goal = Term(pick(("eq", "le", "lt")), (lift(0), Sum(total, s) if over else total))
        return goal, ((over, facts, factor),), ()

    shapes = {
        "instantiate": lambda: (pick(steps), ((variable_of(pick((x, y))), pick(NUMBERS)),), ()),
        "generalise": lambda: (pick(steps), (s.data,)),
        "specialise": lambda: (pick(steps), (pick((s, s1, x)),)),
        "discharge": lambda: (pick(steps), pick(FACTS)),
        "apply": lambda: (pick(steps), pick(steps)),
        "conjunct": lambda: (pick(steps), pick((0, 1))),
        "witness": lambda: (Lambda(s, pick(FACTS)), (s,), pick(steps)),
        "obtain": lambda: (pick(steps), (s.data,), pick(steps)),
        "cases": lambda: (pick(FACTS), pick(steps), pick(steps)),
        "absurd": lambda: (pick(steps), pick(steps), pick(FACTS)),
        "replace": lambda: (pick(steps), Lambda(x, pick(NUMBERS + FACTS))),
        "combine": combination,
    }
    for _ in range(40):
        rule = pick([*shapes, "combine", "combine"])
        with suppress(KernelError, ValueError):
            step = Step(rule, shapes[rule]())
            conclude(step)
            steps.append(step)
            made.append(step)
    assert made
    assert all(map(is_sound, made))


JUNK = st.recursive(
    st.sampled_from([*NUMBERS, *FACTS, f, x.data, States, 0, None, Step("assume", (x <= y,))]),
    lambda parts: st.lists(parts, max_size=3).map(tuple),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from(sorted(_RULES)), st.lists(JUNK, max_size=3))
def test_arguments_of_any_type_end_in_a_refusal(rule, arguments):
    with pytest.raises(KernelError):
        check(Claim(x <= y), Step("conjoin", (Step(rule, tuple(arguments)),)))
