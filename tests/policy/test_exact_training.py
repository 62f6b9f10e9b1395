import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

import algos
from algos import natural_policy_gradient, policy_gradient_ascent, trpo, trpo_penalty
from algos.approximation import Linear, PairLinear
from numeric import MDP
from numeric.programs import constrained_surrogate, penalised_surrogate

METHODS = [policy_gradient_ascent, natural_policy_gradient, trpo, trpo_penalty]
LOGITS = np.random.default_rng(0).normal(size=(4, 3))
POLICY = softmax(LOGITS, axis=1)


def kl(old, result):
    return rel_entr(old, np.asarray(result.policy)).sum(axis=1)


@pytest.mark.parametrize("method", METHODS[:3])
def test_the_optimum_of_frozen_lake(method):
    result = method(MDP.from_gymnasium("FrozenLake-v1", 0.99))
    assert result.exact and len(result.returns) == result.steps + 1
    assert result.returns[-1] == pytest.approx(0.542025932, abs=1e-6)


def test_an_environment_with_a_table_can_be_solved_exactly():
    assert trpo("CliffWalking-v1", gamma=1, exact=True).returns[-1] == pytest.approx(-13)


@pytest.mark.parametrize("method", METHODS[:3])
def test_unavailable_actions_are_never_taken(method):
    mdp = MDP([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]], [[5, 10], [-1, -np.inf]], 0.95)
    result = method(mdp)
    assert result.returns[-1] == pytest.approx((-60 / 7 - 20) / 2)
    assert result.policy.probabilities(1).tolist() == [1, 0]


def test_gradient_ascent_steps(random_mdp):
    mdp = random_mdp(0)
    g = algos.policy_gradient(mdp, LOGITS)
    for options, step in [
        ({"step_size": 0.3}, 0.3 * g),
        ({"radius": 0.02}, 0.2 * g / np.linalg.norm(g)),
    ]:
        result = policy_gradient_ascent(mdp, initial=LOGITS, steps=1, **options)
        assert result.policy.parameters == pytest.approx((LOGITS + step).ravel())


def test_ascent_on_the_average_reward_ignores_the_discount():
    # Staying in state 0 pays 1 a step. Leaving pays nothing once, and then 2 a step.
    mdp = MDP(np.eye(2)[[[0, 1], [0, 1]]], [[1, 0], [0, 2]], 0.1, start=[1, 0])
    assert policy_gradient_ascent(mdp).policy.act(0, deterministic=True) == 0
    assert policy_gradient_ascent(mdp, average_reward=True).returns[-1] == pytest.approx(2)


@pytest.mark.parametrize("form", ["tabular", Linear(np.eye(4), 3)], ids=["table", "features"])
def test_natural_step_is_the_closed_form(random_mdp, form):
    mdp = random_mdp(1)
    step = algos.npg_step(
        algos.policy_gradient(mdp, LOGITS), algos.fisher_matrix(mdp, LOGITS), 0.02
    )
    result = natural_policy_gradient(mdp, policy=form, initial=LOGITS, max_kl=0.01, steps=1)
    assert np.asarray(result.policy) == pytest.approx(softmax(LOGITS + step, axis=1), abs=1e-6)


def test_finite_horizon_natural_gradient(random_mdp):
    mdp, logits = random_mdp(2, gamma=1), np.tile(LOGITS, (3, 1, 1))
    g, F = (f(mdp, logits, horizon=3) for f in (algos.policy_gradient, algos.fisher_matrix))
    one = natural_policy_gradient(mdp, horizon=3, initial=LOGITS, max_kl=0.01, steps=1)
    expected = softmax(logits + algos.npg_step(g, F, 0.02), axis=2)
    assert one.policy.probabilities((2, 1)) == pytest.approx(expected[2, 1])
    values = np.zeros(4)
    for _ in range(3):
        values = (mdp.rewards + mdp.transitions.reshape(4, 3, 4) @ values).max(axis=1)
    more = natural_policy_gradient(mdp, horizon=3, policy=one.policy)
    assert more.returns[[0, -1]] == pytest.approx([one.returns[-1], mdp.start @ values])


@pytest.mark.parametrize("kind", ["mean", "max"])
@pytest.mark.parametrize("delta", [1e-3, 0.3])
def test_tabular_trpo_finds_what_cvxpy_finds(random_mdp, kind, delta):
    mdp = random_mdp(3)
    result = trpo(mdp, initial=LOGITS, kl=kind, max_kl=delta, steps=1)
    best = constrained_surrogate(mdp, POLICY, delta, kind)
    assert np.asarray(result.policy) == pytest.approx(best.policy, abs=1e-4)


def test_the_penalised_step_is_what_cvxpy_finds(random_mdp, dense_solution):
    mdp = random_mdp(4, gamma=0.3)
    penalty = 4 * np.abs(dense_solution(mdp, LOGITS)[2]).max() * 0.3 / 0.7**2
    result = trpo_penalty(mdp, initial=LOGITS, steps=1)
    best = penalised_surrogate(mdp, POLICY, penalty)
    assert np.asarray(result.policy) == pytest.approx(best.policy, abs=1e-4)


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([0, 0.3, 0.9]), st.sampled_from(["tabular", "linear"]))
def test_the_penalty_never_lowers_j(random_mdp, dense_solution, seed, gamma, form):
    mdp, start = random_mdp(seed, gamma=gamma), 3 * LOGITS
    values = [dense_solution(mdp, start)[0]]
    trpo_penalty(
        mdp,
        policy=Linear(np.eye(4), 3) if form == "linear" else form,
        initial=start,
        steps=5,
        callback=lambda now: values.append(dense_solution(mdp, now.parameters.reshape(4, 3))[0]),
    )
    assert np.diff(values).min() >= -1e-12 and values[-1] > values[0]


@pytest.mark.parametrize("form", ["linear", "network"])
def test_max_kl_holds_in_every_state(random_mdp, form):
    policy = trpo(random_mdp(5), policy=form, steps=2).policy
    result = trpo(random_mdp(5), policy=policy, kl="max", max_kl=0.01, steps=1)
    assert 0.004 < kl(np.asarray(policy), result).max() <= 0.01 * (1 + 1e-4)


def test_p5_the_line_search_uses_the_true_kl(repeated_bandit):
    mdp, old = repeated_bandit((0, 1)), np.array([[0.99, 0.01]])
    start = {"policy": Linear(np.eye(1), 2), "initial": np.log(old), "max_kl": 0.01, "steps": 1}
    assert kl(old, natural_policy_gradient(mdp, **start)) == pytest.approx([0.016730], abs=1e-6)
    assert 0.005 < kl(old, trpo(mdp, **start))[0] <= 0.01
    failed = trpo(mdp, line_search_trials=1, **start)
    assert failed.policy.parameters.tobytes() == np.log(old).tobytes()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", ["equal rewards", "no say", "saturated"])
def test_a_zero_gradient_or_fisher_matrix_gives_no_step(repeated_bandit, method, case):
    rewards, form = {
        "equal rewards": ((0.1, 0.1, 0.1), [[0.3, 0.1, -2]]),
        "no say": ((1, 0, -1), PairLinear(np.ones((1, 3, 2)))),
        "saturated": ((1, 0, -1), Linear(np.eye(1), 3, [0, 0, 2000])),
    }[case]
    mdp = repeated_bandit(rewards)
    before, after = (np.asarray(method(mdp, policy=form, steps=n).policy) for n in (0, 3))
    assert after == pytest.approx(before, abs=1e-12)


@pytest.mark.parametrize("form", ["tabular", "features"])
def test_ten_thousand_states_need_no_dense_matrix(form):
    mdp = algos.models.garnet(10_000, gamma=0.5)
    if form == "features":
        form = Linear(np.random.default_rng(0).normal(size=(10_000, 5)), 4)
    natural_policy_gradient(mdp, policy=form, steps=1)
    tracemalloc.start()
    result = natural_policy_gradient(mdp, policy=form, steps=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # one matrix over states would take 800 MB
    assert (np.diff(result.returns) > 0).all()


def test_a_target_or_the_callback_stops_the_run(repeated_bandit):
    result = trpo(repeated_bandit(), target_return=5)
    assert result.reached and result.returns[-2] < 5 <= result.returns[-1]
    assert trpo(repeated_bandit(), callback=lambda now: now.steps == 2).steps == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: trpo(m, max_kl=0), "max_kl must be"),
        (lambda m: natural_policy_gradient(m, max_kl=-1), "max_kl must be"),
        (lambda m: trpo(m, kl="sum"), "kl must be"),
        (lambda m: trpo(m, kl="max", exact=False), "needs every state"),
        (lambda m: trpo(m, lam=0.9), "exact=False"),
        (lambda m: trpo(m, initial=np.zeros((3, 1))), r"shape \(1, 3\)"),
        (lambda m: trpo_penalty(m, gamma=1), "infinite at gamma = 1"),
        (lambda m: trpo_penalty("CartPole-v1"), "needs a known model"),
        (lambda m: policy_gradient_ascent(m, step_size=1, radius=1), "not both"),
        (lambda m: policy_gradient_ascent(m, step_size=1e40), "diverged"),
    ],
)
def test_bad_input(repeated_bandit, call, message):
    with pytest.raises(ValueError, match=message):
        call(repeated_bandit())
