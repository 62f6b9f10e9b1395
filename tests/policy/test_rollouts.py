import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

import algos
from algos.policy.options import BatchOptions
from algos.policy.training import SampledTrainer


def collect(env, size, **options):
    trainer = SampledTrainer(env, options, BatchOptions)
    batches = [trainer.rollouts.collect(size, 10**6, whole_episodes=False) for _ in range(2)]
    return batches, trainer.rollouts.returns


def lakes(mode, vectorisation="sync", **options):
    return gymnasium.make_vec(
        "FrozenLake-v1",
        2,
        vectorisation,
        vector_kwargs={"autoreset_mode": mode},
        is_slippery=False,
        **options,
    )


RIGHT_THEN_DOWN = 100 * np.eye(4)[[2] + [1] * 15]  # from 0 to 1, and into the hole at 5


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("vectorisation", ["sync", "async"])
def test_l3_a_reset_is_never_learnt_from(mode, vectorisation):
    env = lakes(mode, vectorisation)
    batches, returns = collect(env, 8, policy=RIGHT_THEN_DOWN)
    env.close()
    for batch in batches:
        assert batch.records.tolist() == [0, 1] * 4
        assert batch.next_records.tolist() == [1, 5] * 4
        assert batch.terminated.tolist() == [False, True] * 4
        assert batch.times.tolist() == [0, 1] * 4
    assert len(returns) == 8


@pytest.mark.parametrize("mode", [None, *AutoresetMode])
def test_l1_a_time_limit_keeps_the_last_observation(mode):
    single = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=1)
    env = single if mode is None else lakes(mode, max_episode_steps=1)
    batch = collect(env, 4, policy=RIGHT_THEN_DOWN)[0][1]
    assert (batch.records.tolist(), batch.next_records.tolist()) == ([0] * 4, [1] * 4)
    assert batch.truncated.all() and not batch.terminated.any()


def test_an_episode_goes_on_across_batches(scripted):
    (first, second), returns = collect(scripted(reward=lambda action: 1), 3)
    assert (first.times.tolist(), first.truncated.tolist()) == ([0, 1, 2], [False, False, True])
    assert (second.times.tolist(), returns) == ([3, 4, 0], [5])


def test_an_environment_may_reuse_its_observation_array(scripted):
    shared = np.zeros(2, np.float32)

    def observe(step):
        shared[:] = step
        return shared

    assert collect(scripted(observe=observe), 3)[0][0].records[:, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "actions",
    [
        spaces.Discrete(3, start=-7),
        spaces.Box(np.float32([[0, -np.inf], [5, -1]]), np.float32([[1, np.inf], [6, np.inf]])),
        spaces.Box(-1, 1, ()),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "observations",
    [
        spaces.Box(0, 255, (2, 3), np.uint8),
        spaces.MultiDiscrete([2, 3], start=[-1, 4]),
        spaces.MultiBinary(3),
        spaces.Dict(kind=spaces.Discrete(3), place=spaces.Tuple([spaces.Box(-1, 1, (2,))])),
    ],
    ids=lambda space: type(space).__name__,
)
def test_every_action_lies_in_its_space(scripted, tmp_path, observations, actions):
    env = scripted(observations, actions, reward=np.sum)
    policy = algos.trpo(env, steps=60, batch_steps=30).policy
    policy.save(tmp_path / "policy")
    loaded, observation = algos.load_policy(tmp_path / "policy"), observations.sample()
    assert np.array_equal(loaded.act(observation, rng=1), policy.act(observation, rng=1))
    assert all(action in actions for action in [*env.actions, loaded.act(observation)])


def test_endless_episodes_are_capped_or_reported():
    up = 100 * np.eye(4)[[0] * 48]
    assert algos.trpo("CliffWalking-v1", policy=up, steps=1000).returns.tolist() == [-1000]
    with pytest.warns(RuntimeWarning, match="no episode ended"):
        algos.reinforce(gymnasium.make_vec("CliffWalking-v1", 2), policy=up, steps=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": spaces.MultiDiscrete([2, 2])}, "unsupported action space MultiDiscrete"),
        ({"actions": spaces.Box(0, 3, (1,), int)}, "unsupported action space Box"),
        ({"observations": spaces.Text(3)}, "unsupported observation space Text"),
        ({"reward": lambda action: np.nan}, "at step 1 the environment's reward is NaN"),
        ({"reward": lambda action: None}, "reward is None"),
        ({"reward": lambda action: np.zeros(2)}, "not a finite number"),
        ({"observe": lambda step: [0, np.nan if step == 3 else 0]}, "after 3 steps.*NaN"),
        ({"observe": lambda step: [0, 0, 0]}, r"3 numbers.*shape \(2,\)"),
        ({"observations": spaces.Discrete(2), "observe": lambda step: step}, "2 is not in"),
    ],
)
@pytest.mark.parametrize("method", [algos.trpo, algos.reinforce])
def test_bad_environments(scripted, method, options, message):
    with pytest.raises(ValueError, match=message):
        method(scripted(**options), steps=10)
