import subprocess
import sys
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from scipy.special import rel_entr

import algos
from algos import ppo, trpo
from algos.approximation import Network
from algos.environments import MDPEnv
from algos.policy.options import BatchOptions
from algos.policy.training import SampledTrainer
from algos.training import Interrupted
from numeric import MDP

ACTORS = [
    algos.reinforce,
    algos.actor_critic,
    algos.advantage_actor_critic,
    algos.td_actor_critic,
    algos.compatible_actor_critic,
]
BATCHED = [trpo, algos.natural_policy_gradient, ppo]


@pytest.mark.parametrize(
    ("method", "env", "target"),
    [(trpo, "CartPole-v1", 475), (ppo, "CartPole-v1", 475), (trpo, "Pendulum-v1", -300)],
)
def test_the_defaults_reach_the_target_and_stop_there(method, env, target):
    result = method(env, steps=80_000, seed=1, target_return=target)
    assert result.reached and result.steps < 80_000
    assert result.returns[-21:-1].mean() < target <= result.returns[-20:].mean()


def test_gymnasiums_own_vector_cartpole():
    assert trpo(gymnasium.make_vec("CartPole-v1", 8), steps=30_000, target_return=150).reached


@pytest.mark.parametrize("method", ACTORS + BATCHED)
def test_every_method_learns_to_wait_for_the_larger_reward(method):
    P, R = np.eye(3)[[[2, 1], [2, 2], [2, 2]]], [[1, 0], [1, 3], [0, 0]]
    mdp = MDP(P, R, 0.9, start=[1, 0, 0], terminal=[False, False, True])
    policy = method(MDPEnv(mdp), steps=4000, batch_steps=200 if method in BATCHED else 16).policy
    assert np.asarray(policy)[:2, 1].min() > 0.8


@pytest.mark.parametrize("method", ACTORS + BATCHED)
def test_every_method_learns_a_continuous_action(scripted, method):
    env = scripted(actions=gymnasium.spaces.Box(0, 8, (1,)), reward=lambda a: -abs(a[0] - 6))
    options = {"batch_steps": 200} if method in BATCHED else {}
    policy = method(env, steps=3000, gamma=0.3, policy="linear", **options).policy
    assert policy.act(np.zeros(2), deterministic=True) == pytest.approx(6, abs=1)


@pytest.mark.parametrize("method", [trpo, ppo, algos.td_actor_critic])
def test_the_seed_decides_everything(method):
    first, again, other = (
        method("CartPole-v1", steps=300, batch_steps=100, seed=seed).policy.parameters
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


def test_successive_policies_are_within_the_reported_kl(monkeypatch):
    """The running statistics of the observations move too, and must not move the policy."""
    monkeypatch.setattr("algos.policy.observations.CLIP", 1e3)
    seen, policies, reported = [], [], []
    env = gymnasium.make("CartPole-v1")
    step = env.step
    env.step = lambda action: (seen.append(np.float32(env.unwrapped.state)), step(action))[1]

    def note(now):
        policies.append(now.policy.copy())
        reported.append(now.kl)

    trpo(env, steps=1500, batch_steps=300, max_kl=0.01, callback=note)
    for i, pair in enumerate(pairwise(policies), 1):
        old, new = (p.categorical(np.array(seen[300 * i :][:300])).probabilities for p in pair)
        assert rel_entr(old, new).sum(axis=1).mean() == pytest.approx(reported[i], rel=1e-3)
    assert 0.003 < min(reported) < max(reported) <= 0.01


def test_a_feature_that_starts_to_vary_late_does_not_swamp_the_network(scripted):
    env = scripted(observe=lambda step: [step % 3, (step > 700) * (step % 2)], reward=float)
    assert np.abs(trpo(env, steps=1200, batch_steps=300).policy.parameters).max() < 10


def test_p5_a_failed_line_search_keeps_the_policy_bit_for_bit(monkeypatch):
    before = trpo("CartPole-v1", steps=300).policy
    monkeypatch.setattr("algos.policy.sampled_surrogate.SampledSurrogate.gain", lambda *_: -1)
    after = trpo("CartPole-v1", steps=300, policy=before).policy
    assert after.parameters.tobytes() == before.parameters.tobytes()
    assert (after.probabilities([0, 1, 0, 1]) == before.probabilities([0, 1, 0, 1])).all()


@pytest.mark.parametrize("method", ACTORS + BATCHED)
@pytest.mark.parametrize("actions", [None, gymnasium.spaces.Box(-1, 1, (1,))])
def test_constant_rewards_and_observations_give_no_nan(scripted, method, actions):
    env = scripted(actions=actions, observe=lambda step: np.zeros(2))
    with np.errstate(all="raise", under="ignore"):
        assert np.isfinite(method(env, steps=100, batch_steps=20).policy.parameters).all()


def test_ppo_stops_pushing_where_the_ratio_is_clipped(repeated_bandit):
    options = {"steps": 200, "gamma": 0, "epochs": 300, "max_kl": None, "step_size": 0.002}
    for clip in 0.1, 0.4:
        policy = ppo(repeated_bandit((1, 0)), clip=clip, **options).policy
        assert 1 + clip <= policy.probabilities(0)[0] / 0.5 < 1 + clip + 0.05


def test_the_critic_bootstraps_through_truncation(repeated_bandit):
    options = {"exact": False, "horizon": 2, "batch_steps": 20, "steps": 600}
    assert trpo(repeated_bandit((1, 1), 0.5), **options).critic(0) == pytest.approx(2, abs=0.01)


def test_a_network_critic_follows_targets_of_any_scale():
    trainer = SampledTrainer("CartPole-v1", {}, BatchOptions)
    critic, records = trainer.add_critic(None, None), trainer.rng.normal(size=(256, 4))
    for scale in 1e-2, 1e4:
        targets = scale * (5 + records[:, 0])
        critic.fit(records, targets, trainer.rng, epochs=100)
        assert np.abs(critic.values(records) - targets).mean() < 0.2 * scale


def test_what_the_user_passes_is_left_alone():
    network = Network(4, 2, (8,))
    before = network.parameters.copy()
    trained = trpo("CartPole-v1", policy=network, steps=200).policy
    assert (network.parameters == before).all() and (trained.parameters != before).any()


def test_ctrl_c_hands_over_what_was_learnt(scripted):
    env = scripted()

    def interrupt(now):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        ppo(env, batch_steps=10, callback=interrupt)
    assert (caught.value.result.steps, len(caught.value.result.returns)) == (10, 2)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (trpo, {"max_kl": 0}, "max_kl must be"),
        (trpo, {"damping": -1}, "damping must be"),
        (trpo, {"steps": -1}, "steps must be"),
        (trpo, {"gamma": 2}, "gamma must be"),
        (trpo, {"callback": 3}, "callback must be"),
        (trpo, {"policy": "tabular"}, "needs a discrete observation space"),
        (trpo, {"policy": "mlp"}, "policy must be one of"),
        (trpo, {"policy": Network(4, 3)}, "3 outputs, but needs 2"),
        (trpo, {"policy": Network(5, 2)}, "batch of 5 numbers"),
        (trpo, {"critic": Network(4, 2)}, "critic has 2 outputs"),
        (trpo, {"initial": [0, 0]}, "parameters, got 2"),
        (ppo, {"clip": 0}, "clip must be"),
        (algos.reinforce, {"step_size": -1}, "step_size must be"),
        (algos.reinforce, {"optimiser": "lion"}, "optimiser must be"),
        (algos.reinforce, {"step_size": 1e35}, "diverged"),
    ],
)
def test_bad_settings(method, options, message):
    with pytest.raises(ValueError, match=message):
        method("CartPole-v1", **{"steps": 100} | options)


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="'delta'"):
        trpo("CartPole-v1", delta=0.01)


def test_training_loads_no_heavy_library(tmp_path):
    script = (
        "import sys, algos; algos.trpo('CartPole-v1', steps=50).policy.save('p');"
        "algos.load_policy('p'); algos.npg_step([1], [[1]], 1);"
        "print(*{'torch', 'sympy', 'cvxpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (0, b"")
