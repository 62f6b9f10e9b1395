"""Time the planners beside QuantEcon, mdpsolver and Storm, and print Markdown tables.

    pip install quantecon mdpsolver stormpy
    python benchmarks/planning.py [--only solve] [--workload maze] [--every-peer] [--cpu]

Both sides run in turn in one process, after a first call that is not counted, and each keeps its
best wall time, or CPU time with ``--cpu``. A ratio is the peer's time over ours. Our time includes
all analysis of the model; building either side's model is not timed. A peer counts only if its
values are within 1e-6 of V*, which is certified to 1e-7 here by a residual that SciPy computes in
extended precision.

Each workload names the peer settings that were fastest on it. ``--every-peer`` tries them all
again, which takes hours, since QuantEcon's policy iteration fills in on large random graphs.
"""

import argparse
import math
import os
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import planning_models as models
import planning_peers as peers
import scipy.sparse as sp
from planning_peers import TOL
from scipy.sparse.linalg import spsolve

import algos
from numeric import MDP

PEERS = {
    **{f"QuantEcon k={k}": partial(peers.quantecon, method="mpi", k=k) for k in (2, 3, 5, 20, 100)},
    "QuantEcon PI": partial(peers.quantecon, method="pi"),
    "mdpsolver": peers.mdpsolver,
    "mdpsolver GS": partial(peers.mdpsolver, update="gs"),
    "Storm": peers.storm,
    "Storm paths": partial(peers.storm, as_paths=True),
}

# The name, then the model, the ratio aimed for and the contenders.
WORKLOADS = {
    "dense": (models.dense, 6, ["QuantEcon k=2"]),
    "garnet": (models.garnet, 3, ["QuantEcon k=3", "QuantEcon k=5"]),
    "maze": (models.maze, 5, ["Storm paths"]),
    "shuffled": (lambda: models.shuffle(*models.maze()), 5, ["Storm paths"]),
    "restarting": (partial(models.maze, 150, restart=True), 2, ["Storm"]),
    "tiny": (partial(models.dense, 10, 3), 2, ["mdpsolver"]),
    "taxi": (partial(models.toy_text, "Taxi-v4"), 2, ["Storm", "Storm paths"]),
    "frozenlake": (partial(models.toy_text, "FrozenLake8x8-v1"), 2, ["Storm", "mdpsolver"]),
    "queue": (models.queue, 2, ["QuantEcon PI"]),
    "inventory": (models.inventory, 2, ["QuantEcon PI"]),
    "inventory-wide": (partial(models.inventory, 20_000, 20, 20, 0.99), 2, ["QuantEcon PI"]),
    "warehouse": (models.warehouse, 2, ["QuantEcon PI"]),
    "admission": (models.admission, 2, ["QuantEcon PI"]),
    "savings": (models.savings, 2, ["QuantEcon PI", "QuantEcon k=100"]),
    "dense-skewed": (partial(models.dense, 400, 20, 0.999, 30), 2, ["QuantEcon k=2"]),
    "garnet-small": (partial(models.garnet, 500, 6, 3, 0.95), 2, ["mdpsolver", "QuantEcon k=5"]),
    "garnet-thin": (partial(models.garnet, 30_000, 3, 2, 0.999), 2, ["QuantEcon k=20"]),
    "garnet-wide": (partial(models.garnet, 5000, 10, 40, 0.9), 2, ["QuantEcon k=3"]),
    "trap": (models.trap, 2, ["QuantEcon k=100"]),
    "clusters": (models.clusters, 2, ["QuantEcon k=100"]),
    "maze-small": (partial(models.maze, 25, 0.3, 0.1, 0.99), 2, ["Storm", "Storm paths"]),
    "maze-myopic": (partial(models.maze, 120, 0.1, 0.3, 0.95), 2, ["Storm", "QuantEcon k=20"]),
    "terrain": (models.terrain, 2, ["QuantEcon k=20", "QuantEcon k=100"]),
    "meadow": (models.meadow, 2, ["QuantEcon k=100"]),
    "tandem": (models.tandem, 2, ["QuantEcon PI", "QuantEcon k=100"]),
    "replacement": (models.replacement, 2, ["QuantEcon PI"]),
    "river": (models.river, 2, ["Storm", "QuantEcon k=100"]),
}
TEXTBOOK = {
    "tiny": WORKLOADS["tiny"][0],
    "frozenlake": WORKLOADS["frozenlake"][0],
    "taxi": WORKLOADS["taxi"][0],
    "dense, 300 states": partial(models.dense, 300, 10, 0.95),
    "garnet, 1,000 states": partial(models.garnet, 1000, gamma=0.95),
    "maze, 1,600 states": partial(models.maze, 40, gamma=0.99),
    "queue, 5,000 states": partial(models.queue, 5000, gamma=0.99),
}
LARGE = {
    "dense": models.dense,
    "garnet": models.garnet,
    "maze": models.maze,
    "inventory": models.inventory,
    "queue, a million states": partial(models.queue, 10**6),
}
# The model, its size for a million states, and a small size that compiles the same kernels.
MILLION = {
    "garnet": (models.garnet, 10**6, 10**4),
    "maze": (models.maze, 1000, 100),
    "queue": (models.queue, 10**6, 10**4),
}


def cpu_time():
    """Of this process and of the children that it has waited for."""
    return process_time() + sum(os.times()[2:4])


def race(clock, *runs, seconds=1.0):
    """Take turns at each (prepare, solve); return the best time and the last result of each."""
    best, results = [math.inf] * len(runs), [solve(prepare()) for prepare, solve in runs]
    deadline, rounds = perf_counter() + seconds, 0
    while rounds < 2 or perf_counter() < deadline:
        rounds += 1
        for index, (prepare, solve) in enumerate(runs):
            spent = 0.0
            while spent < 0.01:  # short calls repeat, so that no side always meets cold caches
                began, ready = perf_counter(), prepare()
                start = clock()
                results[index] = solve(ready)
                best[index] = min(best[index], clock() - start)
                spent += perf_counter() - began
    return best, results


def plain(function, *arguments):
    return lambda: None, lambda _: function(*arguments)


def optimum(P, R, gamma):
    values = algos.solve(MDP(P, R, gamma), 1e-11).values.astype(np.longdouble)
    rows = P.reshape(R.size, -1)
    for _ in range(3):
        q = R + gamma * (rows.astype(np.longdouble) @ values).reshape(R.shape)
        residual = q.max(axis=1) - values
        if np.abs(residual).max() / (1 - gamma) <= 1e-7:
            return values
        # Large values in doubles are too coarse for that residual, so refine them.
        chain = sp.csr_array(rows)[np.arange(len(R)) * R.shape[1] + q.argmax(axis=1)]
        values += spsolve(sp.eye_array(len(R)).tocsr() - gamma * chain, residual.astype(float))
    raise AssertionError("V* could not be certified")


def header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def ms(seconds):
    return f"{seconds * 1e3:,.{3 if seconds < 1e-2 else 1}f}"


def time_solve(options):
    header("`solve`", "Ours, ms", "Fastest peer", "Peer, ms", "Ratio", "Target")
    for name in options.workload or WORKLOADS:
        make, target, names = WORKLOADS[name]
        model, names = make(), list(PEERS) if options.every_peer else names
        exact, rivals = optimum(*model), [PEERS[peer](*model) for peer in names]
        (ours, *times), (solution, *results) = race(
            options.clock, plain(algos.solve, MDP(*model)), *(rival[:2] for rival in rivals)
        )
        assert np.abs(solution.values - exact).max() <= TOL
        accurate = [
            (time, peer)
            for time, peer, rival, result in zip(times, names, rivals, results, strict=True)
            if np.abs(rival[2](result) - exact).max() <= TOL
        ]
        time, peer = min(accurate, default=(math.nan, "none is accurate"))
        line(name, ms(ours), peer, ms(time), f"{time / ours:.1f}×", f"{target}×")


def time_textbook(options):
    header(
        "Beside QuantEcon (target 1×)", "`solve_bellman`", "`policy_iteration`", "`value_iteration`"
    )
    for name, make in TEXTBOOK.items():
        model = make()
        mdp, theirs = MDP(*model), peers.discrete_dp(*model)
        policy = algos.solve(mdp).policy
        pairs = [
            (plain(algos.solve_bellman, mdp, policy), plain(theirs.evaluate_policy, policy)),
            (plain(algos.policy_iteration, mdp), peers.quantecon(*model, "pi")[:2]),
            (plain(algos.value_iteration, mdp), peers.quantecon(*model, "vi")[:2]),
        ]
        times = [race(options.clock, *pair, seconds=0.2)[0] for pair in pairs]
        line(name, *(f"{peer / ours:.1f}×" for ours, peer in times))


def time_constructor(options):
    header("`MDP(...)`", "Ours, ms", "`P.copy()`, ms", "Cost in copies (target 3 at most)")
    for name, make in LARGE.items():
        model = make()
        (ours, copy), _ = race(options.clock, plain(MDP, *model), plain(model[0].copy), seconds=0.4)
        line(name, ms(ours), ms(copy), f"{ours / copy:.1f}")


def python(program):
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, cwd=Path(__file__).parent, check=True, stdout=subprocess.PIPE
    ).stdout


def measure_memory(_):
    """The peak counts the caller's arrays and the model's copy of them, as well as the solver."""
    header("A million states", "Model, MB", "Peak, MB", "Peak in models (target 3 at most)")
    for name, (make, large, small) in MILLION.items():
        P, R, gamma = make(large)
        size = P.data.nbytes + P.indices.nbytes + P.indptr.nbytes + R.nbytes
        algos.solve(MDP(*make(small)))
        tracemalloc.start()
        assert algos.solve(MDP(P, R, gamma)).converged
        peak = size + tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        line(name, f"{size / 1e6:.0f}", f"{peak / 1e6:.0f}", f"{peak / size:.2f}")


OUR_START = """
import algos, numeric
algos.solve(numeric.MDP.from_gymnasium("Taxi-v4", 0.99))
"""
THEIR_START = """
import gymnasium, numpy as np
from quantecon.markov import DiscreteDP
table = gymnasium.make("Taxi-v4").unwrapped.P
P, R = np.zeros((501, 6, 501)), np.zeros((501, 6))
P[500, :, 500] = 1
for s, a in np.ndindex(500, 6):
    (_, following, R[s, a], done), = table[s][a]
    P[s, a, 500 if done else following] = 1
DiscreteDP(R, P, 0.99).solve("mpi", epsilon=2e-6)
"""


def time_start(options):
    header("A new process", "Ours, ms", "QuantEcon, ms", "Ratio", "Target")
    runs = plain(python, OUR_START), plain(python, THEIR_START)
    (ours, theirs), _ = race(options.clock, *runs, seconds=6)
    line("import, then solve Taxi", ms(ours), ms(theirs), f"{theirs / ours:.1f}×", "2×")


TABLES = {
    "solve": time_solve,
    "textbook": time_textbook,
    "constructor": time_constructor,
    "memory": measure_memory,
    "start": time_start,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=TABLES, help="the tables to print")
    parser.add_argument("--workload", nargs="+", choices=WORKLOADS, help="the rows of `solve`")
    parser.add_argument("--every-peer", action="store_true", help="try every peer and setting")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, on a busy machine")
    options = parser.parse_args()
    options.clock = cpu_time if options.cpu else perf_counter
    for name in options.only or (["solve"] if options.workload else TABLES):
        TABLES[name](options)


if __name__ == "__main__":
    main()
