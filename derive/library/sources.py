"""The slides' titles and the NPG note's sections, in the order in which they appear."""

from __future__ import annotations

BEYOND = ""

_SLIDES = (
    "Definition",
    "Markov Property",
    "Value function",
    "Bellman Equation",
    "Optimal value function",
    "Bellman Optimal Equation",
    "Policy Improvement",
    "Policy iteration",
    "Value iteration",
    "Dynamic Programming",
    "Monte-Carlo",
    "Monte-Carlo Control (Practical)",
    "Temporal-Difference",
    "TD control–Sarsa",
    "Comparison between MC and TD(0)",
    "n-step TD",
    "TD(λ)",
    "Importance sampling",
    "Off-policy version of MC and TD",
    "Q-learning",
    "Learn a model",
    "Example: Table Lookup Model",
    "Planning with a model",
    "Basic idea",
    "Linear case",
    "Practical algorithm",
    "Action-value function approximation",
    "Disadvantages",
    "Policy-based RL",
    "Measure the equality of a policy πθ",
    "Policy Gradient",
    "One-step MDPs",
    "Policy Gradient Theorem",
    "Policy gradient methods",
    "Actor-Critic",
    "Compatible Function Approximation Theorem",
    "Baseline",
    "Policy gradient",
    "Estimation of advantage function",
    "Trust Region Policy Optimization",
    "Why L(πθ)?",
    "Lower bound",
    "Practical algorithm (TRPO)",
    "Connection with prior work",
)
_SECTIONS = {
    "1": "NPG review",
    "2.1": "Constrained Optimization and Lagrangian: Definitions",
    "2.2": "Constrained Optimization and Lagrangian: Properties",
    "3.1": "State-action visitation distribution: Finite-horizon case",
    "3.2": "State-action visitation distribution: Discounted case",
}


def slide(title: str) -> str:
    return f"Slides: {title}"


def section(number: str) -> str:
    return f"NPG note, section {number}: {_SECTIONS[number]}"


SOURCES = (*map(slide, _SLIDES), *map(section, _SECTIONS))


def position(source: str) -> int:
    """A key that sorts sources in the notes' order, and anything else after them."""
    return SOURCES.index(source) if source in SOURCES else len(SOURCES)
