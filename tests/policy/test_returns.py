import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algos import gae, lambda_returns


@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(0, 1, 5.5), (1, 0, 1), (1, 1, 1), (0, 0, 5.5)]
)
def test_l1_truncation_keeps_the_next_value(terminated, truncated, target):
    flags = [terminated], [truncated]
    assert lambda_returns([1], [5], *flags, gamma=0.9, lam=0.7) == pytest.approx([target])
    assert gae([1], [2], [5], *flags, gamma=0.9, lam=0.7) == pytest.approx([target - 2])


def test_l2_no_advantage_leaks_between_episodes():
    advantages = gae([1, 1, 0], [1, 2, 100], [2, 4, 7], [0, 0, 1], [0, 1, 0], gamma=0.5, lam=0.5)
    assert advantages.tolist() == [1.25, 1, -100]


def mixture_of_n_step_returns(rewards, next_values, terminated, truncated, gamma, lam):
    """The λ-return as it is defined, with the last n-step return taking the remaining weight."""
    out = np.zeros(len(rewards))
    for t in range(len(rewards)):
        total = 0.0
        for n, k in enumerate(range(t, len(rewards))):
            total += gamma**n * rewards[k]
            target = total + gamma ** (n + 1) * next_values[k] * (not terminated[k])
            last = terminated[k] or truncated[k] or k == len(rewards) - 1
            out[t] += lam**n * (1 if last else 1 - lam) * target
            if last:
                break
    return out


unit = st.sampled_from([0.0, 0.3, 0.95, 1.0])


@given(
    st.integers(0, 999), st.integers(1, 50), st.sampled_from([(), (1,), (3,), (2, 2)]), unit, unit
)
def test_batches_match_the_definition(seed, length, batch, gamma, lam):
    rng, shape = np.random.default_rng(seed), (length, *batch)
    rewards, values, next_values = rng.normal(size=(3, *shape))
    flags = rng.random((2, *shape)) < 0.1
    returns = lambda_returns(rewards, next_values, *flags, gamma=gamma, lam=lam)
    assert returns.shape == shape
    for place in np.ndindex(batch):
        column = slice(None), *place
        series = (part[column] for part in (rewards, next_values, *flags))
        assert returns[column] == pytest.approx(mixture_of_n_step_returns(*series, gamma, lam))
    values[1:] = np.where(flags.any(axis=0)[:-1], values[1:], next_values[:-1])
    advantages = gae(rewards, values, next_values, *flags, gamma=gamma, lam=lam)
    assert advantages == pytest.approx(returns - values)


def test_memory_layout_and_types_do_not_matter():
    rewards, values = np.random.default_rng(0).integers(5, size=(2, 7, 40))
    never = np.zeros((40, 7), bool)
    expected = gae(
        *(np.array(x.T.tolist(), float) for x in (rewards, values, values)), never, never
    )
    assert (
        gae(rewards.T, values.T.astype("f4"), values.T, never.tolist(), 0.0 * never) == expected
    ).all()


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)])
def test_empty_input(shape):
    assert gae(*np.zeros((5, *shape))).shape == shape


@pytest.mark.parametrize("length", [3, 100])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["rewards", "values", "next_values"])
def test_a_bad_number_is_found_wherever_it_counts(name, bad, length):
    series = {key: np.ones(length) for key in ("rewards", "values", "next_values")}
    series[name][1], never = bad, np.zeros(length, bool)
    with pytest.raises(ValueError, match=rf"^{name}\[1\] is {bad}"):
        gae(**series, terminated=never, truncated=never, gamma=0, lam=1)


def test_the_value_after_termination_is_never_read():
    assert gae([1], [0], [np.nan], [True], [False]).tolist() == [1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": [0, 0, 0]}, r"values has shape \(3,\), but rewards has shape \(2,\)"),
        ({"terminated": np.zeros((2, 1), bool)}, "terminated has shape"),
        ({"truncated": [0.99, 0]}, "only True and False"),
        ({"rewards": 1}, "time as axis 0"),
        ({"rewards": ["a", "b"]}, "array of numbers"),
        ({"rewards": [1e308, 1e308]}, "overflow"),
        ({"lam": 1.5}, "lam must be"),
        ({"gamma": -1}, "gamma must be"),
    ],
)
def test_bad_input(change, message):
    good = dict.fromkeys(["rewards", "values", "next_values", "terminated", "truncated"], (0, 0))
    with pytest.raises(ValueError, match=message):
        gae(**good | change)
