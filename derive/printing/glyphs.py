"""Every symbol that can be printed, in LaTeX and in Unicode. This is the whole allow-list."""

from __future__ import annotations

import string
import unicodedata

from .boxes import Box, Fence, Role, Symbol

_COMMANDS: dict[Role, str] = {
    "letter": """alpha α beta β gamma γ delta δ varepsilon ε epsilon ε zeta ζ eta η theta θ
        vartheta ϑ iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ tau τ
        upsilon υ phi φ varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π
        Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω ell ℓ infty ∞ partial ∂ nabla ∇ top ⊤ bot ⊥ dagger †
        star ⋆ ast ∗ prime ′ forall ∀ exists ∃ neg ¬ emptyset ∅ ldots … dots … cdots ⋯ bullet •
        langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ | ‖ Vert ‖ lVert ‖ rVert ‖ vert |
        lvert | rvert | { { } } # # % % & & _ _ $ $ surd √ checkmark ✓""",
    "large": "sum Σ prod Π int ∫",
    "sign": "cdot · times × pm ± mp ∓ circ ∘ odot ⊙ otimes ⊗ oplus ⊕ cup ∪ cap ∩ wedge ∧ vee ∨",
    "relation": """le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ∼ propto ∝ in ∈ notin ∉
        subset ⊂ subseteq ⊆ succ ≻ succeq ⪰ prec ≺ preceq ⪯ to → rightarrow → leftarrow ← gets ←
        mapsto ↦ Rightarrow ⇒ Leftrightarrow ⇔ Longrightarrow ⟹ implies ⟹ iff ⟺ ll ≪ gg ≫""",
}
_FUNCTIONS = ["log", "ln", "exp", "max", "min", "sup", "inf", "lim", "arg", "det", "Pr", "dim"]
# The combining mark of each accent. A font and the root have none.
STYLES = {
    **dict.fromkeys(("mathrm", "mathit", "mathbf", "mathsf", "mathcal", "mathbb", "sqrt"), ""),
    **{"bar": "\u0304", "overline": "\u0304", "hat": "\u0302", "tilde": "\u0303"},
    **{"dot": "\u0307", "check": "\u030c", "vec": "\u20d7", "underline": "\u0332"},
}
ACCENTS = {mark: name for name, mark in reversed(STYLES.items()) if mark}

THIN = Symbol(r"\,", " ", "space")
SPACE = Symbol(r"\;", " ", "space")
QUAD = Symbol(r"\quad", "  ", "space")
GIVEN = Symbol(r"\mid", " | ", "comma")
BAR = Symbol(r"\mid", "|", "comma")
DOT = Symbol(r"{\cdot}", "·")
MINUS = Symbol("{-}", "−")
ASSIGN = Symbol(":=", ":=", "relation")
COLON = Symbol(r"\colon", ": ", "comma")
EXPECTATION = Symbol(r"\mathbb{E}", "E")
PROBABILITY = Symbol(r"\mathrm{Pr}", "Pr")
ONE = Symbol(r"\mathbf{1}", "𝟙")
ARGMAX = Symbol(r"\operatorname*{arg\,max}", "argmax", "function")


def _table() -> dict[str, Symbol]:
    """Symbols by the way they are typed: as a command, as ASCII or as Unicode."""
    table = {c: Symbol(c, c) for c in string.ascii_letters + string.digits + "()[]|.!?/*@"}
    table |= {c: Symbol(c, c, "relation") for c in "=<>"}
    table |= {c: Symbol(c, c + " ", "comma") for c in ",;"}
    table |= {"+": Symbol("+", "+", "sign"), ":": Symbol(":", ":", "relation")}
    table |= dict.fromkeys("-−", Symbol("-", "−", "sign"))
    table |= {"\\" + name: Symbol("\\" + name, name, "function") for name in _FUNCTIONS}
    table |= dict.fromkeys((r"\,", r"\:", r"\;", "\\ ", "~", r"\quad", r"\qquad"), THIN)
    table[r"\mid"] = BAR
    for role, listing in _COMMANDS.items():
        words = listing.split()
        for name, character in zip(words[::2], words[1::2], strict=True):
            symbol = table.get(character) if not character.isascii() else None
            if symbol is None or symbol.role != role:
                symbol = Symbol("\\" + name, character, role)
            table["\\" + name] = symbol
            table.setdefault(character, symbol)
    return table


SYMBOLS = _table()


def symbol_for(character: str) -> Symbol | None:
    """The symbol for one typed character, such as γ or its look-alikes ϵ and 𝛾."""
    return SYMBOLS.get(character) or SYMBOLS.get(unicodedata.normalize("NFKC", character))


def fenced(body: Box, pair: str = "()") -> Box:
    return Fence(SYMBOLS[pair[0]], body, SYMBOLS[pair[1]])
