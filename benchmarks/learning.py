"""The learners' speed and memory, and the experiments' false alarms.

    python benchmarks/learning.py [WORKLOAD ...] [--quick] [--peers FOLDER] [--seeds N]

Times are CPU times, the least of several rounds in which the two sides take turns. Our learners
run on one thread and are timed on it, since JAX's threads stay busy for a while after its turn.
--quick takes a fraction of the steps, tasks and seeds, and leaves out `start`.

jax
    ``q_learning`` on Garnets beside one jitted ``lax.scan`` around ``rlax.q_learning``, with
    α = ε = 0.1 and a restart every 100 steps. Ours is the whole call, on an MDP that has been
    sampled from before. Neither side counts compiling, or building its tables for sampling.
    --peers names a folder whose ``peers.py`` has another ``jax_q_learning`` to use instead.
methods
    The other one-step methods beside our Q-learning.
traces
    TD(λ) on a table of a million states beside one of a thousand. The walk stays among the same
    hundred states in both, and the cost of making the table is taken off.
gymnasium
    The share of a run's wall time that is spent in the environment's ``step``, and in its
    ``step`` and ``reset`` together. The cost of measuring counts against us.
memory
    The peak of traced memory in a long run beside a short one, with equally many episodes.
start
    Whole commands: ``rlproof train`` with an empty and with a filled cache of compiled code.
false-alarms
    Each experiment on --seeds seeds (300), with a 95% upper bound on its rate of failing. Run only
    when named: it takes about half an hour.

The peer is no dependency: install jax and rlax to run it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from time import perf_counter, process_time, thread_time

import gymnasium
import numpy as np
import scipy.sparse as sp

import algos
from algos.models import garnet
from numeric import MDP

STEPS, HORIZON, RATE = 2_000_000, 100, 0.1


def seconds(work, clock=process_time):
    started = clock()
    work()
    return clock() - started


def least(*timers, rounds=5):
    """Each timer returns seconds. The first round only warms up."""
    return np.min([[timer() for timer in timers] for _ in range(rounds + 1)][1:], axis=0)


def timer(learner, *arguments, steps=STEPS, **options):
    work = partial(learner, *arguments, steps=steps, horizon=HORIZON, **options)
    return partial(seconds, work, thread_time)


def each(time, steps=STEPS):
    return f"{time / steps * 1e9:,.0f} ns a step"


def jax_timer(mdp):
    """For a Garnet, whose rows all have the same length."""
    import jax
    import jax.numpy as jnp
    import rlax

    shape = mdp.n_states, mdp.n_actions, -1
    edges = jnp.asarray(mdp.outcomes.probability.reshape(shape).cumsum(axis=2)[..., :-1])
    following, rewards = jnp.asarray(mdp.outcomes.next_state.reshape(shape)), jnp.array(mdp.rewards)

    def step(carried, given):
        (q, state), (time, (explore, chance, place)) = carried, given
        state = jnp.where(time % HORIZON, state, jnp.int32(place * mdp.n_states))
        action = jnp.where(explore < RATE, jnp.int32(explore / RATE * shape[1]), q[state].argmax())
        reached = following[state, action, (edges[state, action] <= chance).sum()]
        error = rlax.q_learning(q[state], action, rewards[state, action], mdp.gamma, q[reached])
        return (q.at[state, action].add(RATE * error), reached), None

    @jax.jit
    def learn(key):
        given = jnp.arange(STEPS), jax.random.uniform(key, (STEPS, 3))
        return jax.lax.scan(step, (jnp.zeros(shape[:2]), jnp.int32(0)), given)[0][0]

    return partial(seconds, lambda: learn(jax.random.key(0)).block_until_ready())


def given_timer(folder, mdp):
    sys.path.insert(0, folder)
    peers = import_module("peers")
    peers.perf_counter = process_time
    return lambda: STEPS / peers.jax_q_learning(mdp.transitions, mdp.rewards, mdp.gamma, STEPS)[1]


def beside_jax(options):
    if not (find_spec("jax") and find_spec("rlax")):
        print("jax or rlax is not installed, so that workload is left out", file=sys.stderr)
        return
    sizes = (500, 4), (20, 2), (500, 16), (5000, 4), (50_000, 4)
    for states, actions in sizes[: 1 if options.quick else None]:
        mdp = garnet(states, actions, 5, 0.99)
        peer = given_timer(options.peers, mdp) if options.peers else jax_timer(mdp)
        ours, theirs = least(timer(algos.q_learning, mdp), peer, rounds=3)
        work = f"`q_learning` on a Garnet of {states:,} × {actions}"
        yield work, each(ours), f"JAX: {each(theirs)}", f"{theirs / ours:.1f}× faster", "≥ 4×"


def methods(_):
    mdp = garnet(500, 4, 5, 0.99)
    target = np.random.default_rng(0).dirichlet([5] * 4, 500)
    for name, *policies in ["sarsa"], ["expected_sarsa"], ["td0"], ["off_policy_td", target]:
        ours, base = least(
            timer(getattr(algos, name), mdp, *policies), timer(algos.q_learning, mdp)
        )
        ratio = f"{ours / base:.2f}× the time"
        yield f"`{name}`", each(ours), f"`q_learning`: {each(base)}", ratio, "≤ 2×"


def traces(options):
    def cost(learner, steps, states):
        here = np.arange(states)
        P = sp.csr_array((np.ones(states), (here, (here + 1) % 100)), shape=(states, states))
        mdp = MDP(P, np.ones((states, 1)), 0.9, start=here == 0)
        long, empty = least(*(timer(learner, mdp, steps=n) for n in (steps, 1)), rounds=2)
        return long - empty

    runs = (algos.td_lambda, STEPS), (algos.semi_gradient_td_lambda, 100_000)
    for learner, steps in runs[: 1 if options.quick else None]:
        large, small = cost(learner, steps, 10**6), cost(learner, steps, 1000)
        work, beside = f"`{learner.__name__}`, 10⁶ states", f"10³ states: {each(small, steps)}"
        yield work, each(large, steps), beside, f"{large / small:.2f}× the time", "about 1×"


class Timed(gymnasium.Wrapper):
    stepping = resetting = 0.0

    def step(self, action):
        started = perf_counter()
        answer = self.env.step(action)
        self.stepping += perf_counter() - started
        return answer

    def reset(self, **options):
        started = perf_counter()
        answer = self.env.reset(**options)
        self.resetting += perf_counter() - started
        return answer


def in_gymnasium(options):
    steps = 5000 if options.quick else 50_000
    toys = "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1"
    for name, env_id in (
        *(("q_learning", env_id) for env_id in toys),
        *((name, "Taxi-v4") for name in ("expected_sarsa", "mc_control", "td_lambda")),
        ("semi_gradient_sarsa", "MountainCar-v0"),
        ("semi_gradient_sarsa", "CartPole-v1"),
    ):
        learn = partial(getattr(algos, name), gamma=0.99)
        learn(env_id, steps=10)
        env, started = Timed(gymnasium.make(env_id)), perf_counter()
        learn(env, steps=steps)
        total = perf_counter() - started
        inside = env.stepping / total
        share = f"{inside:.0%} in `step`, {inside + env.resetting / total:.0%} with `reset`"
        beside = f"`step`: {each(env.stepping, steps)}"
        yield f"`{name}` on {env_id}", each(total, steps), beside, share, "≥ 70%"


def memory(options):
    def peak(learner, steps):
        tracemalloc.start()
        learner(mdp, steps=steps, horizon=steps // 10)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most / 1024

    mdp, more = garnet(50, 4, 5, 0.99), 5 if options.quick else 30
    for learner, steps in (algos.q_learning, 10**6), (algos.semi_gradient_sarsa, 2000):
        _, short, long = (peak(learner, count) for count in (steps, steps, more * steps))
        work, beside = (
            f"`{learner.__name__}`, {more * steps:,} steps",
            f"{steps:,}: {short:,.0f} KiB",
        )
        yield work, f"{long:,.0f} KiB", beside, f"{long / short:.2f}× the memory", "about 1×"


def start(_):
    command = [sys.executable, "-m", "rlproof", "train", "q_learning", "cliff"]
    with tempfile.TemporaryDirectory() as cache:
        times = []
        for _ in range(2):
            started, variables = perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(command, env=variables, capture_output=True, check=True)
            times.append(perf_counter() - started)
    first, later = times
    ratio = f"{later / first:.2f}× the time"
    yield "`rlproof train q_learning cliff`", f"{later:.1f} s", f"first: {first:.1f} s", ratio, ""


def false_alarms(options):
    from scipy.stats import beta

    from rlproof.experiments import EXPERIMENTS

    for experiment in EXPERIMENTS:
        started, seeds = process_time(), options.seeds or (5 if options.quick else 300)
        failed = sum(not experiment.run(1000 + seed).succeeded for seed in range(seeds))
        time = f"{(process_time() - started) / seeds:.2f} s a run"
        bound = f"rate ≤ {beta.ppf(0.95, failed + 1, seeds - failed):.2%}"
        yield experiment.id, time, f"{failed} of {seeds} seeds failed", bound, "< 1%"


WORKLOADS = {
    "jax": beside_jax,
    "methods": methods,
    "traces": traces,
    "gymnasium": in_gymnasium,
    "memory": memory,
    "start": start,
    "false-alarms": false_alarms,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peers", metavar="FOLDER")
    parser.add_argument("--seeds", type=int, metavar="N")
    options = parser.parse_args()
    for name in set(options.workloads) - WORKLOADS.keys():
        parser.error(f"unknown workload {name}; choose from {', '.join(WORKLOADS)}")
    print("| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.workloads or list(WORKLOADS)[: -2 if options.quick else -1]:
        for row in WORKLOADS[name](options):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
