"""What `rlproof solve` prints."""

import json
import math
from collections.abc import Iterator
from decimal import ROUND_UP, Context

import numpy as np

from algos.planning import Solution
from rlproof.solve.request import Model

MOST_ROWS = 40  # states listed in a table
MOST_CELLS = 100  # along each side of a grid that is drawn


def start_value(solution: Solution) -> float:
    return float(solution.mdp.start @ solution.values)


def as_json(model: Model, solution: Solution) -> str:
    bound = solution.error_bound
    figures = {
        "model": model.name,
        "states": model.mdp.n_states,
        "actions": model.mdp.n_actions,
        "gamma": model.mdp.gamma,
        "method": solution.method,
        "iterations": int(solution.iterations),
        "converged": bool(solution.converged),
        "error_bound": float(bound) if math.isfinite(bound) else None,
        "note": solution.note,
        "start_value": start_value(solution),
        "values": solution.values.tolist(),
        "policy": solution.policy.tolist(),
    }
    return json.dumps(figures)


def lines(model: Model, solution: Solution, width: int) -> Iterator[str]:
    mdp = model.mdp
    name = model.name if model.name.isprintable() else ascii(model.name)
    sizes = f"{_count(mdp.n_states, 'state')}, {_count(mdp.n_actions, 'action')}"
    yield f"{name}: {sizes}, γ = {mdp.gamma:.15g}"
    yield f"Value at the start: {start_value(solution):z.9g}"
    yield f"Error bound: {_rounded_up(solution.error_bound)}"
    yield f"Method: {solution.method}, {_count(solution.iterations, 'iteration')}"
    if solution.note:
        yield f"{'Note' if solution.converged else 'Not converged'}: {solution.note}"
    yield ""
    layout = model.layout
    if layout is None or max(layout.marks.shape) > MOST_CELLS:
        yield from _table(solution)
        return
    yield "Policy:"
    yield from ("  " + " ".join(row) for row in layout.draw(solution.policy))
    numbers = np.reshape([f"{value:z.4g}" for value in solution.values], layout.marks.shape)
    cells = np.where(layout.acts, numbers, layout.marks)
    cell_width = max(map(len, cells.flat)) + 2
    if cell_width * cells.shape[1] <= width:
        yield "\nValues:"
        yield from ("".join(cell.rjust(cell_width) for cell in row) for row in cells)


def _table(solution: Solution) -> Iterator[str]:
    mdp = solution.mdp
    yield f"{'State':>7}{'Action':>8}{'Value':>16}"
    for state in range(min(mdp.n_states, MOST_ROWS)):
        action = "end" if mdp.terminal[state] else solution.policy[state]
        yield f"{state:>7}{action:>8}{solution.values[state]:>z16.7g}"
    if mdp.n_states > MOST_ROWS:
        yield f"... and {mdp.n_states - MOST_ROWS:,} more; --json and --save give every state"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _rounded_up(bound: float) -> str:
    """Rounded to the nearest, a bound might no longer be one."""
    if not math.isfinite(bound):
        return "none"
    return f"{float(Context(2, ROUND_UP).create_decimal(float(bound))):.2g}"
