"""Policy optimisation beside sb3-contrib, Stable-Baselines3 and rlax.

    python benchmarks/policy.py [WORKLOAD ...] [--quick] [--seeds N] [--first-seed N]
        [--full | --ours-only] [--cpu-time]

--quick runs one seed, and stops each peer as soon as the target ratio is met.

trpo-cartpole, trpo-pendulum, ppo-cartpole
    The time until the last 20 training episodes average the target, with each side's default
    settings, on one thread, in Gymnasium's own single environment. The table has the medians over
    the seeds; our defaults were tuned on seeds below 100. Our time covers the whole call, and the
    peer's leaves out building its model. Neither counts imports. The peers are slow, so each of
    their runs is stopped at twice the target ratio times our median, and a ratio marked ≥ is a
    lower bound. With --full they run to the end, which takes several times as long.
returns
    ``gae`` and ``lambda_returns`` on random batches beside rlax, jitted and warmed up. The script
    fails if their answers differ.
sparse
    Exact natural gradient on a sparse model of 10,000 states: the time of an update, and the peak
    of traced memory beside the size of a dense Fisher matrix.
other-tasks
    The same defaults on the other classic-control tasks, with no peer. Run only when named.

The peers are not dependencies: install sb3-contrib, jax and rlax to run them.
"""

import argparse
import tracemalloc
from collections.abc import Iterator
from functools import partial
from statistics import fmean, median
from time import perf_counter, process_time
from timeit import Timer
from typing import Any, NamedTuple

import numpy as np

import algos

WINDOW = 20
Row = tuple[str, str, str, str, str]  # work, ours, beside, ratio, target


class Task(NamedTuple):
    algorithm: str
    env: str
    target: float
    most_steps: int = 300_000

    def __str__(self) -> str:
        return f"`{self.algorithm}` to {self.target:g} on {self.env}"


class Run(NamedTuple):
    seconds: float
    steps: int
    reached: bool


def ours(task: Task, seed: int, clock: Any) -> Run:
    train, start = getattr(algos, task.algorithm), clock()
    result = train(task.env, steps=task.most_steps, seed=seed, target_return=task.target)
    return Run(clock() - start, result.steps, result.reached)


def peer(task: Task, seed: int, clock: Any, patience: float) -> Run:
    import torch
    from sb3_contrib import TRPO
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    model = {"trpo": TRPO, "ppo": PPO}[task.algorithm](
        "MlpPolicy", task.env, seed=seed, device="cpu"
    )
    returns: list[float] = []
    reached = False

    def goes_on(step: dict[str, Any], _: Any) -> bool:
        nonlocal reached
        if episode := step["infos"][0].get("episode"):
            returns.append(episode["r"])
            reached = len(returns) >= WINDOW and fmean(returns[-WINDOW:]) >= task.target
        return not reached and clock() - start < patience

    start = clock()
    model.learn(task.most_steps, callback=goes_on)
    return Run(clock() - start, model.num_timesteps, reached)


def summary(runs: list[Run]) -> str:
    seconds, steps, reached = zip(*runs, strict=True)
    return (
        f"{median(seconds):.2f} s, {median(steps):,.0f} steps, "
        f"{sum(reached)} of {len(runs)} reached"
    )


def race(task: Task, rival: str | None, goal: int, options: argparse.Namespace) -> Iterator[Row]:
    clock = process_time if options.cpu_time else perf_counter
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    ours(task._replace(most_steps=100), 0, clock)
    mine = [ours(task, seed, clock) for seed in seeds]
    if options.ours_only or rival is None:
        yield str(task), summary(mine), "", "", ""
        return
    own = median(run.seconds for run in mine)
    patience = np.inf if options.full else (1 if options.quick else 2) * goal * own
    theirs = [peer(task, seed, clock, patience) for seed in seeds]
    other = median(run.seconds for run in theirs)
    bound = "≥ " if any(not run.reached and run.seconds <= other for run in theirs) else ""
    if 2 * sum(run.reached for run in mine) <= len(mine):
        ratio = "missed"
    else:
        ratio = f"{bound}{other / own:.1f}×"
    yield str(task), summary(mine), f"{rival}: {summary(theirs)}", ratio, f"{goal}×"


def other_tasks(options: argparse.Namespace) -> Iterator[Row]:
    for task in (
        Task("trpo", "Acrobot-v1", -100),
        Task("trpo", "MountainCarContinuous-v0", 90),
        Task("trpo", "MountainCar-v0", -130),
        Task("ppo", "Acrobot-v1", -100),
        Task("ppo", "MountainCarContinuous-v0", 90),
        Task("ppo", "MountainCar-v0", -130),
        Task("ppo", "Pendulum-v1", -300),
    ):
        yield from race(task, None, 0, options)


def best_seconds(function: Any) -> float:
    function()
    return min(Timer(function).repeat(repeat=7, number=5)) / 5


def returns(options: argparse.Namespace) -> Iterator[Row]:
    """rlax has no truncation flag, so the episodes here end by termination alone."""
    import jax
    import rlax

    jax.config.update("jax_enable_x64", True)
    rng, gamma, lam = np.random.default_rng(options.first_seed), 0.99, 0.95

    def batched(function: Any) -> Any:
        jitted = jax.jit(jax.vmap(function, in_axes=1, out_axes=1))
        return lambda *arrays: np.asarray(jitted(*arrays))

    their_gae = batched(
        lambda r, d, v: rlax.truncated_generalized_advantage_estimation(r, d, lam, v)
    )
    their_returns = batched(partial(rlax.lambda_returns, lambda_=lam))
    for shape in (128, 8), (2048, 1), (2048, 256):
        rewards, values = rng.normal(size=shape), rng.normal(size=(shape[0] + 1, shape[1]))
        ended, never = rng.random(shape) < 0.02, np.zeros(shape, dtype=bool)
        discounts, rest = gamma * ~ended, (values[1:], ended, never, gamma, lam)
        for name, mine, theirs in (
            (
                "gae",
                partial(algos.gae, rewards, values[:-1], *rest),
                partial(their_gae, rewards, discounts, values),
            ),
            (
                "lambda_returns",
                partial(algos.lambda_returns, rewards, *rest),
                partial(their_returns, rewards, discounts, values[1:]),
            ),
        ):
            np.testing.assert_allclose(mine(), theirs(), rtol=1e-10, atol=1e-10)
            own, other = best_seconds(mine), best_seconds(theirs)
            work = f"`{name}`, {shape[0]:,} steps × {shape[1]}"
            beside = f"rlax: {other * 1e6:,.0f} µs, same answer"
            yield work, f"{own * 1e6:,.0f} µs", beside, f"{other / own:.1f}×", "same answer"


def sparse(options: argparse.Namespace) -> Iterator[Row]:
    mdp = algos.models.garnet(10_000, 4, seed=options.first_seed)
    algos.natural_policy_gradient(mdp, steps=1)
    start = perf_counter()
    updates = algos.natural_policy_gradient(mdp, steps=20).steps
    seconds = (perf_counter() - start) / updates
    tracemalloc.start()
    algos.natural_policy_gradient(mdp, steps=2)
    peak, dense = tracemalloc.get_traced_memory()[1], 8 * mdp.rewards.size**2
    tracemalloc.stop()
    yield (
        "exact `natural_policy_gradient`, 10,000 states",
        f"{seconds * 1e3:.0f} ms an update, {peak / 1e6:.0f} MB",
        f"a dense F: {dense / 1e6:,.0f} MB",
        f"{dense / peak:,.0f}× less memory",
        "no dense F",
    )


WORKLOADS = {
    "trpo-cartpole": partial(race, Task("trpo", "CartPole-v1", 475), "sb3-contrib", 5),
    "trpo-pendulum": partial(race, Task("trpo", "Pendulum-v1", -300), "sb3-contrib", 3),
    "ppo-cartpole": partial(race, Task("ppo", "CartPole-v1", 475), "Stable-Baselines3", 3),
    "returns": returns,
    "sparse": sparse,
    "other-tasks": other_tasks,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--quick", action="store_true", help="a short run")
    parser.add_argument("--seeds", type=int, help="how many seeds (5)")
    parser.add_argument("--first-seed", type=int, default=1000, help="the first of them (1000)")
    parser.add_argument("--full", action="store_true", help="never stop a peer early")
    parser.add_argument("--ours-only", action="store_true", help="skip the peers' training runs")
    parser.add_argument("--cpu-time", action="store_true", help="for training on a busy machine")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload {min(unknown)}; choose from {', '.join(WORKLOADS)}")
    if options.seeds is None:
        options.seeds = 1 if options.quick else 5
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    print("| Work | rlproof | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.workloads or [name for name in WORKLOADS if name != "other-tasks"]:
        for row in WORKLOADS[name](options):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
