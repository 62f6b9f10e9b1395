"""Run a request, showing its progress, and try out what it learned."""

import sys
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from algos.learning import Prediction
from algos.learning.run import DEFAULT_STEPS
from algos.training import Every, Interrupted, Progress
from rlproof import progress
from rlproof.train.catalogue import Kind
from rlproof.train.request import Request

REPORTS = 200  # in a run, unless that would leave more than LONGEST_GAP steps between two
LONGEST_GAP = 2**18
RECENT = 20  # the fewest episodes in a mean that is shown
TRIAL_STEPS = 2000  # short episodes are noisy, so more are played
QUIET_SECONDS = 5.0


@dataclass(frozen=True)
class Trained:
    """`estimates` has (steps, value of the first state), for a prediction method."""

    request: Request
    result: Any
    interrupted: bool
    seconds: float
    estimates: tuple[tuple[int, float], ...]
    trials: tuple[float, ...]  # the returns of fresh episodes, played without exploring

    @property
    def exact(self) -> bool:
        return getattr(self.result, "exact", False)


class _Monitor:
    """A bar on a terminal; elsewhere a line for each tenth of the run, or every few seconds."""

    def __init__(self, request: Request, bar: progress.Progress) -> None:
        options = request.options
        self.total = options.get("steps", None if "episodes" in options else DEFAULT_STEPS)
        self.bar, self.steps, self.spoke = bar, 0, perf_counter()
        bar.start(request.algorithm, self.total or 0)

    def __call__(self, now: Progress) -> None:
        before, self.steps = self.steps, now.steps
        self.bar.advance(now.steps - before)
        tenth = self.total and 10 * now.steps // self.total > 10 * before // self.total
        if sys.stderr.isatty() or not (tenth or perf_counter() - self.spoke > QUIET_SECONDS):
            return
        recent = now.returns[-RECENT:]
        returns = f", recent return {np.mean(recent):.4g}" if len(recent) else ""
        print(f"step {now.steps:,}{returns}", file=sys.stderr)
        self.spoke = perf_counter()


class _Estimates:
    """Follows the estimated value of an episode's first state."""

    def __init__(self, request: Request) -> None:
        self.untrained = request(steps=0)
        with request.open() as env:
            self.first = env.reset(seed=request.options["seed"])[0]
        self.points: dict[int, float] = {}
        self.note(0, self.untrained)

    def note(self, steps: int, result: Any) -> None:
        self.points[steps] = float(np.max(result.value(self.first)))

    def __call__(self, now: Progress) -> None:
        if isinstance(self.untrained, Prediction):
            self.note(now.steps, replace(self.untrained, values=now.parameters))
        elif np.isfinite(now.parameters).all():
            approximator = self.untrained.approximator.with_parameters(now.parameters)
            self.note(now.steps, replace(self.untrained, approximator=approximator))


def run(request: Request) -> Trained:
    started, interrupted = perf_counter(), False
    estimates = _Estimates(request) if request.kind == Kind.PREDICTION else None
    with progress.Progress(wanted=True) as bar:
        monitor = _Monitor(request, bar)

        def report(now: Progress) -> None:
            monitor(now)
            if estimates is not None:
                estimates(now)

        gap = min(max((monitor.total or DEFAULT_STEPS) // REPORTS, 1), LONGEST_GAP)
        try:
            result = request(callback=report if request.kind == Kind.POLICY else Every(gap, report))
        except Interrupted as stop:
            result, interrupted = stop.result, True
    trained = Trained(request, result, interrupted, perf_counter() - started, (), ())
    if estimates is not None:
        estimates.note(result.steps, result)
        return replace(trained, estimates=tuple(estimates.points.items()))
    if interrupted or trained.exact:
        return trained
    try:
        return replace(trained, trials=_trials(request, result))
    except KeyboardInterrupt:
        return replace(trained, interrupted=True)


def _trials(request: Request, result: Any) -> tuple[float, ...]:
    def act(observation: Any) -> Any:
        if request.kind == Kind.POLICY:
            return result.policy.act(observation, deterministic=True)
        return result.act(observation)

    returns: list[float] = []
    steps = 0
    with request.open() as env:
        while len(returns) < RECENT or steps < TRIAL_STEPS:
            observation, _ = env.reset(seed=None if returns else request.options["seed"])
            total, over = 0.0, False
            while not over:
                observation, reward, terminated, truncated, _ = env.step(act(observation))
                total, over, steps = total + float(reward), terminated or truncated, steps + 1
            returns.append(total)
    return tuple(returns)
