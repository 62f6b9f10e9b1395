"""Tabular methods against the textbook's loops, against each other and against exact answers."""

import tracemalloc
from dataclasses import FrozenInstanceError

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import algos
from algos import Episode
from algos.environments import MDPEnv
from algos.training import Every, Interrupted, LinearDecay, PerVisit, PowerDecay
from numeric import MDP

CONTROL = ["q_learning", "sarsa", "expected_sarsa", "mc_control"]
PREDICTION = ["mc_prediction", "td0", "n_step_td", "td_lambda"]
SEEDS, FRACTIONS = st.integers(0, 10**6), st.floats(0, 1)


def returns_of(episode, gamma, tail, lam=1.0, values=None):
    """Each step's λ-return, as the weighted sum of its n-step returns."""
    rewards, following = [step[2] for step in episode], [step[3] for step in episode]

    def n_step(time, n):
        rest = (
            tail if time + n == len(episode) else 0 if lam == 1 else values[following[time + n - 1]]
        )
        return sum(gamma**k * rewards[time + k] for k in range(n)) + gamma**n * rest

    return [
        sum((1 - lam) * lam ** (n - 1) * n_step(time, n) for n in range(1, len(episode) - time))
        + lam ** (len(episode) - time - 1) * n_step(time, len(episode) - time)
        for time in range(len(episode))
    ]


@pytest.mark.parametrize("name", CONTROL)
@given(seed=SEEDS, epsilon=FRACTIONS, initial=st.sampled_from([0, 2]))
def test_control_is_the_textbook_loop(logged, random_mdp, name, seed, epsilon, initial):
    env, gamma, alpha = logged(MDPEnv(random_mdp(seed))), 0.9, 0.3
    settings = {"epsilon": epsilon, "initial": initial, "step_size": alpha, "seed": seed}
    learned = getattr(algos, name)(env, episodes=12, **settings)
    q = np.full((5, 3), float(initial))
    q[-1] = 0
    for episode in env.episodes:
        seen, full = set(), returns_of(episode, gamma, 0)
        for time, (s, a, r, s1, over) in enumerate(episode):
            assert epsilon or name != "q_learning" or q[s, a] == pytest.approx(q[s].max())
            ahead = {
                "q_learning": q[s1].max(),
                "sarsa": 0 if over else q[s1, episode[time + 1][1]],
                "expected_sarsa": epsilon * q[s1].mean() + (1 - epsilon) * q[s1].max(),
            }
            if name in ahead:
                q[s, a] += alpha * (r + gamma * ahead[name] - q[s, a])
            elif (s, a) not in seen:
                q[s, a] += alpha * (full[time] - q[s, a])
            seen.add((s, a))
    assert_allclose(learned.q, q, atol=1e-12)
    assert_allclose(learned.returns, [sum(step[2] for step in e) for e in env.episodes])
    assert learned.steps == sum(map(len, env.episodes))


@given(seed=SEEDS, n=st.integers(1, 6), lam=FRACTIONS)
def test_multi_step_methods_are_the_textbook_loops(logged, random_mdp, seed, n, lam):
    env, gamma, alpha = logged(MDPEnv(random_mdp(seed))), 0.9, 0.3
    algos.record_episodes(env, episodes=6, horizon=5, seed=seed)
    stepped, forward, traced, replaced = np.zeros((4, 5))
    for episode in env.episodes:
        for time, (s, *_) in enumerate(episode):
            window = episode[time : time + n]
            target = returns_of(window, gamma, stepped[window[-1][3]])[0]
            stepped[s] += alpha * (target - stepped[s])
        targets = returns_of(episode, gamma, forward[episode[-1][3]], lam, forward)
        for (s, *_), target in zip(episode, targets, strict=True):
            forward[s] += alpha * (target - forward[s])
        for values, keep in (traced, 1), (replaced, 0):
            trace = np.zeros(5)
            for s, _, r, s1, _ in episode:
                trace *= gamma * lam
                trace[s] = keep * trace[s] + 1
                values += alpha * (r + gamma * values[s1] - values[s]) * trace
    settings = {"gamma": gamma, "step_size": alpha, "initial": np.zeros(5)}
    assert_allclose(algos.n_step_td(env.episodes, n=n, **settings).values, stepped, atol=1e-10)
    for view, values in ("forward", forward), ("traces", traced), ("replacing", replaced):
        learned = algos.td_lambda(env.episodes, lam=lam, view=view, **settings)
        assert_allclose(learned.values, values, atol=1e-10)


def test_first_and_every_visit():
    episode = Episode([0, 0, 1], None, [1, 2, 4])
    assert_allclose(algos.mc_prediction(episode, gamma=1).values, [7, 4])
    assert_allclose(algos.mc_prediction(episode, gamma=1, first_visit=False).values, [6.5, 4])


def test_only_the_ratios_of_later_actions_weigh_a_return():
    target, behaviour = [[0.9, 0.1], [0.2, 0.8]], np.full((2, 2), 0.5)
    learned = algos.off_policy_mc([[(0, 0, 1), (1, 1, 2)]], target, behaviour, gamma=0.5)
    assert_allclose(learned.values, [2 * 1.8 * 1.6, 2 * 1.6])
    assert_allclose(learned.q, [[2 * 1.6, 0], [0, 2]])


POLICY = np.random.default_rng(0).dirichlet(np.ones(3), 5)
EVERY_VISIT = "mc_prediction", {"first_visit": False}


@pytest.mark.parametrize(
    ("general", "limit"),
    [
        (("n_step_td", {"n": 1}), ("td0", {})),
        (("td_lambda", {"lam": 0}), ("td0", {})),
        (("td_lambda", {"lam": 0, "view": "replacing"}), ("td0", {})),
        (("n_step_td", {"n": 10**9}), EVERY_VISIT),
        (("td_lambda", {"lam": 1, "view": "forward"}), EVERY_VISIT),
        (("off_policy_td", {"behaviour": POLICY}), ("td0", {})),
        (("off_policy_mc", {"behaviour": POLICY}), ("mc_prediction", {})),
    ],
    ids=["n=1", "λ=0", "λ=0 replacing", "n=∞", "λ=1", "π=b TD", "π=b MC"],
)
def test_the_limits_in_which_two_methods_agree(random_mdp, general, limit):
    first, second = (
        getattr(algos, name)(random_mdp(), POLICY, episodes=200, step_size=0.2, **more).values
        for name, more in (general, limit)
    )
    assert np.abs(first[:-1]).min() > 0
    assert_allclose(first, second, rtol=1e-10)


def test_weighted_sampling_on_policy_is_the_sample_mean(random_mdp):
    weighted = algos.off_policy_mc(random_mdp(), POLICY, POLICY, weighted=True, episodes=200)
    assert_allclose(weighted.values, algos.mc_prediction(random_mdp(), POLICY, episodes=200).values)


def test_without_exploring_expected_sarsa_is_q_learning(random_mdp):
    settings = {"epsilon": 0, "initial": 3, "steps": 2000}
    expected, greedy = (
        f(random_mdp(), **settings) for f in (algos.expected_sarsa, algos.q_learning)
    )
    assert_allclose(expected.q, greedy.q)


@pytest.mark.parametrize("name", CONTROL + PREDICTION)
def test_the_compiled_and_the_gymnasium_loop_agree(name):
    cliff = algos.models.cliff(3, 4, gamma=0.9)  # deterministic, so only the learner draws
    settings = {"steps": 3000, "horizon": 40, "step_size": PowerDecay(0.5, 1000), "seed": 5}
    compiled, stepped = (
        getattr(algos, name)(env, **settings) for env in (cliff, gymnasium.Wrapper(MDPEnv(cliff)))
    )
    assert_allclose(compiled.values, stepped.values, rtol=1e-12)
    assert_array_equal(compiled.returns, stepped.returns)


@given(seed=SEEDS, outcomes=st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_the_compiled_loop_draws_each_outcome_with_its_probability(seed, outcomes):
    rng, draws = np.random.default_rng(seed), 40_000
    chances = [rng.dirichlet(np.full(count, 0.3)) for count in outcomes]
    start, joint, table = rng.dirichlet(np.ones(len(outcomes))), [], []
    for state, row in enumerate(chances):
        table.append([[(p, 0, len(joint) + k, True) for k, p in enumerate(row)]])
        joint += list(start[state] * row)
    rewards = algos.td0(MDP.from_outcomes(table, 1, start), steps=draws, seed=seed).returns
    counts, expected = (
        np.bincount(rewards.astype(int), minlength=len(joint)),
        draws * np.array(joint),
    )
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 3).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_off_policy_mc_approaches_the_targets_values(random_mdp, weighted):
    mdp, target = random_mdp(), (POLICY + 1) / 4
    learned = algos.off_policy_mc(mdp, target, weighted=weighted, steps=10**6)
    exact = algos.solve_bellman(mdp, target)
    assert_allclose(learned.values, exact.values, atol=0.03)
    assert_allclose(learned.q, exact.q, atol=0.05)


def test_a_model_too_large_for_the_processors_cache():
    mdp = algos.models.garnet(3000, 4, branching=3, gamma=0.3)
    learned = algos.q_learning(mdp, steps=3_000_000, epsilon=1, step_size=PerVisit(0.8), horizon=2)
    assert np.abs(learned.q - algos.solve(mdp).q).max() < 0.06


def test_q_learning_solves_taxi():
    mdp = MDP.from_gymnasium("Taxi-v4", 0.99)
    learned = algos.q_learning(mdp, steps=500_000, step_size=1, epsilon=0.5, horizon=200)
    assert mdp.start @ algos.solve_bellman(mdp, learned.policy).values == pytest.approx(6.327464315)


@pytest.mark.parametrize("name", CONTROL)
def test_an_unavailable_action_is_never_taken(name):
    mdp = MDP([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], [[5, 10], [-1, -np.inf]], 0.5)
    learned = getattr(algos, name)(mdp, steps=5000, epsilon=0.5, horizon=20)
    assert (learned.q[1, 1], learned.visits[1, 1], learned.policy[1]) == (-np.inf, 0, 0)
    assert learned.q[1, 0] == pytest.approx(-2, abs=0.05)


def test_blackjacks_tuples_index_the_table():
    def stick_from_20(hand):
        return int(hand[0] < 20)

    learned = algos.mc_prediction("Blackjack-v1", stick_from_20, gamma=1, episodes=4000)
    values = learned.values.reshape(learned.index.shape)
    assert values[20, 10, 0] == learned.value((20, 10, 0)) == pytest.approx(0.43, abs=0.15)
    assert values[16, 10, 0] < -0.4
    assert algos.q_learning("Blackjack-v1", gamma=1, episodes=4000).act((20, 10, 0)) == 0


def test_spaces_that_do_not_start_at_zero(scripted):
    env = scripted(
        lambda _, action: (-1, float(action == 6), True, False),
        spaces.Discrete(2, start=-1),
        spaces.Discrete(3, start=5),
        first=-1,
    )
    assert algos.q_learning(env, gamma=1, steps=200, epsilon=1).act(-1) == 6


@pytest.mark.parametrize(
    ("step_size", "sizes"),
    [
        (LinearDecay(0.8, 0.4, steps=2), [0.8, 0.6, 0.4, 0.4]),
        (PowerDecay(0.6, scale=2), [0.6, 0.4, 0.3, 0.24]),
        (PerVisit(0.5, start=0.5), 0.5 / np.sqrt([1, 2, 3, 4])),
        (lambda step: 0.5 * (step < 2), [0.5, 0.5, 0, 0]),
    ],
)
@pytest.mark.parametrize("callback", [None, print], ids=["plain", "with a callback"])
def test_schedules(step_size, sizes, callback):
    mdp = algos.models.one_step([[1]])
    learned = algos.td0(mdp, steps=4, step_size=step_size, callback=callback)
    assert learned.values[0] == pytest.approx(1 - np.prod(1 - np.array(sizes)))


def test_a_schedule_for_epsilon():
    mdp, epsilon = algos.models.one_step([[1, 0]]), lambda step: float(step >= 70_000)
    returns = algos.q_learning(mdp, steps=80_000, epsilon=epsilon, initial=[[1, 0]]).returns
    assert returns[:70_000].all()
    assert returns[70_000:].mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("env", ["cliff", "CliffWalking-v1"])
def test_callbacks_watch_and_stop_but_change_nothing(env):
    def learn(**options):
        return algos.sarsa(env, gamma=0.9, **options)

    seen, plain = [], learn(steps=3000)
    watched = learn(steps=3000, callback=Every(700, lambda now: seen.append(now.steps)))
    stopped = learn(steps=3000, callback=lambda now: len(now.returns) == 3)
    assert seen == [700, 1400, 2100, 2800]
    assert_array_equal(watched.q, plain.q)
    assert_array_equal(stopped.returns, plain.returns[:3])


def test_ctrl_c_hands_over_what_was_learned(scripted):
    def answer(step, action):
        if step > 3:
            raise KeyboardInterrupt
        return 0, 1.0, True, False

    with pytest.raises(Interrupted) as stop:
        algos.q_learning(scripted(answer), gamma=1, step_size=0.5)
    assert (stop.value.result.steps, stop.value.result.q[0, 0]) == (3, 0.875)


def test_the_result_is_frozen_and_the_initial_table_is_left_alone(random_mdp):
    initial = np.ones((5, 3))
    learned = algos.q_learning(random_mdp(), steps=100, initial=initial)
    assert (initial == 1).all()
    with pytest.raises(FrozenInstanceError):
        learned.q = initial


@pytest.mark.parametrize("name", ["q_learning", "td_lambda"])
def test_memory_does_not_grow_with_the_steps(name):
    mdp, peaks = algos.models.garnet(), []
    for steps in 100_000, 100_000, 1_500_000:
        tracemalloc.start()
        getattr(algos, name)(mdp, steps=steps, horizon=steps // 10, step_size=PowerDecay(0.1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
