"""Each estimator from samples, held against the exact value within its standard error."""

import gymnasium
import numpy as np
import pytest
from scipy.special import softmax

import algos
from algos.approximation import Linear, PairLinear, Table
from algos.environments import MDPEnv
from algos.policy import objective
from algos.policy.forms import make_policy
from algos.policy.options import BatchOptions
from algos.policy.sampled_surrogate import train_on_surrogates
from algos.policy.training import SampledTrainer
from numeric import MDP

LOGITS = np.array([[0.5, 0], [-0.5, 0], [0, 0]])
POLICY = softmax(LOGITS, axis=1)
MODEL = MDP(
    [[[0.1, 0.6, 0.3], [0.5, 0.1, 0.4]], [[0.5, 0.2, 0.3], [0.1, 0.6, 0.3]], [[0, 0, 1]] * 2],
    [[1, 3], [4, 1], [0, 0]],
    0.6,
    start=[1, 0, 0],
    terminal=[False, False, True],
)
FROZEN = {"initial": LOGITS, "step_size": 1e-12, "critic_step_size": 0, "batch_steps": 200}


def errors(estimates, exact):
    """The largest error of the mean, in standard errors."""
    estimates = np.reshape(estimates, (len(estimates), -1))
    error = np.abs(estimates.mean(axis=0) - np.ravel(exact))
    return (error / (estimates.std(axis=0) / np.sqrt(len(estimates)) + 1e-9)).max()


def per_episode(method, env, steps=10_000, **options):
    sums, episodes = [], []

    def note(now):
        sums.append(now.gradient)
        episodes.append(len(now.returns))

    method(env, steps=steps, callback=note, **options)
    return np.array(sums) / np.diff([0, *episodes]).mean()


@pytest.fixture(scope="module")
def solved():
    return algos.solve_bellman(MODEL, POLICY)


@pytest.mark.parametrize(
    ("method", "name", "part"),
    [
        (algos.reinforce, None, None),
        (algos.reinforce, "baseline", "values"),
        (algos.actor_critic, "critic", "q"),
        (algos.advantage_actor_critic, "critic", "q"),
        (algos.td_actor_critic, "critic", "values"),
        (algos.compatible_actor_critic, None, None),
    ],
)
def test_the_mean_update_is_the_gradient_and_needs_its_discount(solved, method, name, part):
    options = FROZEN | ({name: getattr(solved, part)} if name else {})
    exact = algos.policy_gradient(MODEL, LOGITS)
    assert errors(per_episode(method, MODEL, **options), exact) < 4
    assert errors(per_episode(method, MODEL, discount_states=False, **options), exact) > 5


def test_a_wrong_critic_biases_the_update_but_a_wrong_baseline_does_not():
    exact, wrong = algos.policy_gradient(MODEL, LOGITS), [9, -9, 0]
    assert errors(per_episode(algos.td_actor_critic, MODEL, critic=wrong, **FROZEN), exact) > 5
    assert errors(per_episode(algos.reinforce, MODEL, baseline=wrong, **FROZEN), exact) < 4


def test_reinforce_under_a_horizon():
    estimates = per_episode(algos.reinforce, MODEL, gamma=1, horizon=2, **FROZEN)
    assert errors(estimates, algos.policy_gradient(MODEL.with_gamma(1), LOGITS, horizon=2)) < 4


@pytest.mark.parametrize("mode", list(gymnasium.vector.AutoresetMode))
def test_reinforce_on_a_vector_environment(mode):
    env = gymnasium.vector.SyncVectorEnv([lambda: MDPEnv(MODEL)] * 4, autoreset_mode=mode)
    estimates = per_episode(algos.reinforce, env, 4000, **FROZEN | {"batch_steps": 8})
    assert errors(estimates, algos.policy_gradient(MODEL, LOGITS)) < 4


@pytest.mark.parametrize(("discount", "mean"), [({}, 0.0625), ({"discount_states": False}, -0.125)])
def test_p1_without_the_discount_the_update_points_downhill(discount, mean):
    P, R = np.eye(3)[[[1, 1], [2, 2], [2, 2]]], [[1, 0], [-1.5, 0], [0, 0]]
    mdp = MDP(P, R, 0.5, start=[1, 0, 0], terminal=[False, False, True])
    assert algos.policy_gradient(mdp, np.zeros((3, 2)))[:, 0].sum() == pytest.approx(0.0625)
    shared = FROZEN | {"policy": PairLinear([[[1], [0]]] * 3), "initial": [0]}
    estimates = per_episode(algos.reinforce, mdp, **shared, **discount)
    assert errors(estimates, mean) < 4 < errors(estimates, 0)


def test_the_sampled_gradient_fisher_matrix_and_surrogate(solved):
    options = {
        **{"initial": LOGITS, "critic": solved.values, "critic_step_size": 0},
        **{"discount_states": True, "normalise_advantages": False, "lam": 1},
        **{"batch_steps": 400, "steps": 16_000},
    }
    trainer, estimates = SampledTrainer(MODEL, options, BatchOptions), []
    direction = np.array([[1.0, -1], [0.5, 2], [0, 0]])
    new = trainer.policy.copy()
    new.parameters = LOGITS + direction

    def measure(surrogate):
        gain = surrogate.gain(new.distributions(surrogate.batch.records))
        product = surrogate.old.fisher_times(surrogate.weights, direction.ravel())
        estimates.append([gain, *surrogate.gradient, *product])

    train_on_surrogates(trainer, options, measure)
    mass = algos.visitation(MODEL, POLICY, normalised=False).sum()
    gain = algos.policy.surrogate(MODEL, LOGITS, LOGITS + direction) - objective(MODEL, LOGITS)
    gradient = algos.policy_gradient(MODEL, LOGITS).ravel()
    product = algos.fisher_matrix(MODEL, LOGITS) @ direction.ravel()
    assert errors(estimates, [gain / mass, *gradient / mass, *product]) < 4


def test_a_gaussian_policy_on_a_quadratic_reward(scripted):
    """E[−(a − 1)²] = −(m − 1)² − σ², whose slopes at m = 0 and log σ = 0 are 2 and −2."""
    env = scripted(
        gymnasium.spaces.Discrete(1),
        gymnasium.spaces.Box(-np.inf, np.inf, (1,)),
        reward=lambda action: -((action[0] - 1) ** 2),
    )
    estimates = per_episode(algos.reinforce, env, 5000, gamma=0, **FROZEN | {"initial": None})
    assert errors(estimates, [2, -2]) < 4 < errors(estimates, [0, 0])


@pytest.mark.parametrize("horizon", [None, 3])
@pytest.mark.parametrize("known", [True, False], ids=["model", "environment"])
def test_sampled_visits(known, horizon):
    env, policy = MODEL, POLICY
    if not known:
        env = gymnasium.Wrapper(MDPEnv(MODEL))
        policy = algos.trpo(MODEL, initial=LOGITS, steps=0).policy
    draws = algos.sample_visitation(env, policy, 20_000 if known else 1500, horizon=horizon)
    mdp, share = (MODEL, 0.4) if horizon is None else (MODEL.with_gamma(1), 1 / 3)
    assert errors(draws.rewards, share * objective(mdp, LOGITS, horizon=horizon)) < 4
    pairs = (
        share * algos.visitation(mdp, POLICY, normalised=False, horizon=horizon)[:, None] * POLICY
    )
    assert errors((2 * draws.states + draws.actions)[:, None] == np.arange(6), pairs) < 4
    assert (draws.ended == (draws.states == -1)).all()


def test_sampling_visits_at_gamma_one_needs_a_horizon():
    with pytest.raises(ValueError, match="pass a horizon"):
        algos.sample_visitation(MODEL, POLICY, gamma=1)


@pytest.mark.parametrize(
    "actions", [gymnasium.spaces.Discrete(2), gymnasium.spaces.Box(-1, 1, (2,))]
)
@pytest.mark.parametrize("form", ["table", "linear", "network"])
def test_derivatives_of_every_form_match_finite_differences(form, actions):
    form = {
        "table": Table(3, 2),
        "linear": Linear(np.arange(6).reshape(3, 2) / 5, 2),
        "network": algos.approximation.Network(3, 2, (4, 5)),
    }[form]
    rng, records, h = np.random.default_rng(0), np.array([0, 2, 2, 1]), 1e-4
    policy = make_policy(form, gymnasium.spaces.Discrete(3), actions, rng=rng)
    start, direction = rng.normal(size=(2, policy.parameters.size)) / 2
    weights, values = rng.random((2, 4))
    moved = []
    for shift in h, -h, 0:
        policy.parameters = start + shift * direction
        moved.append(policy.distributions(records))
    ahead, behind, here = moved
    choices = here.sample(rng)
    scores = (ahead.log_prob(choices) - behind.log_prob(choices)) / (2 * h)
    assert here.scores_times(choices, direction) == pytest.approx(scores, rel=1e-5)
    gradient = here.gradient(choices, weights, values)
    assert gradient @ direction == pytest.approx(weights * values @ scores, rel=1e-5)
    curvature = weights @ (here.kl(ahead) + here.kl(behind)) / h**2
    assert direction @ here.fisher_times(weights, direction) == pytest.approx(curvature, rel=1e-5)

    def entropy(at):
        if hasattr(at, "log_std"):
            return weights.sum() * at.log_std.sum()
        return -weights @ (at.probabilities * at.log_probabilities).sum(axis=1)

    slope = here.gradient(choices, weights, 0 * values, entropy=1) @ direction
    assert slope == pytest.approx((entropy(ahead) - entropy(behind)) / (2 * h), rel=1e-5)
