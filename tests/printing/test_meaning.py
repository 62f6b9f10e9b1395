"""A printed formula, read back by the usual rules of precedence, has the value of its term."""

import re
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive.notation import Family, Index, Sum
from derive.printing import Printer, latex, text
from derive.printing.boxes import row
from derive.printing.lines import lines
from derive.printing.tex import tex
from derive.symbols import Outcomes
from derive.terms import Term, lift

x, y, f, i = Family("x"), Family("y"), Family("f", Outcomes), Index("i", Outcomes)
NUMBERS = {"x": Fraction(3, 7), "y": Fraction(-11, 5)}
TABLE = (Fraction(13, 3), Fraction(-2, 17))

LEAVES = [x, y, Sum(f(i), i), *map(lift, (2, -1, -3, Fraction(1, 2), Fraction(-7, 20)))]


def _larger(terms):
    return st.one_of(
        st.builds(Term, st.sampled_from(["add", "sub", "mul", "div"]), st.tuples(terms, terms)),
        st.builds(lambda term: -term, terms),
        st.builds(lambda term, n: term**n, terms, st.sampled_from([2, 3, -1])),
        st.builds(lambda term: Sum(f(i) * term, i), terms),
        st.builds(lambda term: Sum(term + f(i), i), terms),
    )


TERMS = st.recursive(st.sampled_from(LEAVES), _larger, max_leaves=9)


def value(term, at=None):
    if term.op == "num":
        return term.data
    if term.op == "var":
        return TABLE[at] if term.args else NUMBERS[term.data.name]
    if term.op == "sum":
        return sum(value(term.args[0].args[0], n) for n in range(2))
    u, v = [*(value(arg, at) for arg in term.args), None][:2]
    rules = {"neg": "-u", "add": "u + v", "sub": "u - v", "mul": "u * v", "div": "u / v"}
    return eval(rules.get(term.op, "u ** v"), {"u": u, "v": v})


class Reader:
    """Writes Python. Σ reaches over a product, and a factor after a slash would be ambiguous."""

    def __init__(self, formula):
        tokens = r"Σ_(?:\{.*?\}|.)|f ?\(.*?\)|\d+\.\d+|\d+|\S"
        self.tokens = [*re.findall(tokens, formula, re.DOTALL), "end"]

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens[0] in wanted else ""

    def total(self):
        code = self.take("-") + self.product()
        while sign := self.take("+", "-"):
            code += sign + self.product()
        return f"({code})"

    def product(self):
        if self.tokens[0][0] == "Σ":
            self.tokens.pop(0)
            return f"sum({self.product()} for i in range(2))"
        code = self.power()
        if self.take("/"):
            return f"({code}/{self.power()})"
        if self.tokens[0] in ("+", "-", ")", "]", "}", "end"):
            return code
        assert self.take("·") or not self.tokens[0][0].isdigit(), "two numbers run together"
        return f"({code}*{self.product()})"

    def power(self):
        base = self.atom()
        return f"({base}**{self.atom()})" if self.take("^") else base

    def atom(self):
        token = self.tokens.pop(0)
        if token in "([{":
            code = self.total()
            assert self.take(")", "]", "}")
            return code
        return "f[i]" if token[0] == "f" else token if token in NUMBERS else f"F('{token}')"


def read(formula):
    reader = Reader(formula)
    code = reader.total()
    assert reader.tokens == ["end"], formula
    return eval(code, {"F": Fraction, "f": TABLE, **NUMBERS})


def read_text(formula):
    for old, new in {"−": "-", "²": "^2", "³": "^3", "⁻¹": "^{-1}"}.items():
        formula = formula.replace(old, new)
    return read(formula)


def read_latex(formula):
    formula = re.sub(r"\\[bB]igg?[lr]|\\,", " ", formula).replace("{-}", "-")
    formula = re.sub(r"\\sum_\{\{?(.)[^ ]*", r"Σ_\1", formula).replace(r"\cdot", "·")
    while r"\frac" in formula:
        before, _, rest = formula.rpartition(r"\frac")
        middle = _closing(rest, 0)
        end = _closing(rest, middle)
        formula = f"{before}({rest[:middle]}/{rest[middle:end]}){rest[end:]}"
    return read(formula)


def _closing(formula, start):
    ends = range(start + 1, len(formula) + 1)
    return next(n for n in ends if formula.count("{", start, n) == formula.count("}", start, n))


def defined(term):
    try:
        return value(term)
    except ZeroDivisionError:
        assume(False)


@settings(max_examples=400)
@given(TERMS)
def test_text_and_latex_keep_the_value(term):
    expected = defined(term)
    assert read_text(text(term)) == expected
    assert read_latex(latex(term)) == expected


@settings(max_examples=200)
@given(TERMS, st.integers(12, 40))
def test_breaking_into_lines_keeps_the_value(term, width):
    expected = defined(term)
    assert read_text(text(term, width=width)) == expected
    assert read_latex(tex(row(*lines(Printer([term]).box(term), width / 2)))) == expected
