import gymnasium
import numpy as np
import pytest

import algos
from algos.approximation import Linear, Network

torch = pytest.importorskip("torch")
nn = torch.nn


def twins(inputs, outputs):
    """The same function as a NumPy network and as a module."""
    network = Network(inputs, outputs, (8,), output_scale=0.1)
    module = nn.Sequential(nn.Linear(inputs, 8), nn.Tanh(), nn.Linear(8, outputs)).double()
    for (weights, biases), layer in zip(network.layers, module[::2], strict=True):
        layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)})
    return network, module


@pytest.mark.parametrize("method", [algos.trpo, algos.ppo, algos.compatible_actor_critic])
@pytest.mark.parametrize(
    ("env", "inputs", "outputs"), [("CartPole-v1", 4, 2), ("Pendulum-v1", 3, 1)]
)
def test_a_module_trains_exactly_as_the_numpy_network(method, env, inputs, outputs):
    points, (network, module) = (
        np.random.default_rng(0).normal(size=(5, inputs)),
        twins(inputs, outputs),
    )
    ours, theirs = (
        method(env, policy=policy, critic=critic, steps=200, batch_steps=200)
        for policy, critic in zip((network, module), twins(inputs, 1), strict=True)
    )
    assert theirs.policy.approximator(points) == pytest.approx(
        ours.policy.approximator(points), abs=1e-3
    )
    assert theirs.critic.values(points) == pytest.approx(ours.critic.values(points), abs=1e-3)
    assert module(torch.tensor(points)).detach().numpy() == pytest.approx(network(points))
    assert ours.policy.approximator(points) != pytest.approx(network(points), abs=1e-3)


def test_convolutions_dropout_and_frozen_layers(scripted, tmp_path):
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 2, 2), nn.BatchNorm2d(2), nn.ReLU(), nn.Dropout(), nn.Flatten()
    module = nn.Sequential(*layers, nn.Linear(8, 2))
    module[0].bias.requires_grad_(False)
    env = scripted(gymnasium.spaces.Box(-1, 1, (1, 3, 3)), reward=float)
    policy = algos.trpo(env, policy=module, steps=1000, batch_steps=100, gamma=0).policy
    picture = env.observation_space.sample()
    assert policy.probabilities(picture)[1] > 0.8
    assert torch.equal(policy.approximator.module[0].bias, module[0].bias)
    policy.save(tmp_path / "policy")
    loaded = algos.load_policy(tmp_path / "policy", module)
    assert (loaded.probabilities(picture) == policy.probabilities(picture)).all()


def test_loading_into_a_fresh_module_restores_frozen_weights_and_buffers(tmp_path):
    def fresh():
        module = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Linear(3, 2))
        module[0].requires_grad_(False)
        module(torch.randn(5, 4))
        return module

    policy = algos.trpo("CartPole-v1", policy=fresh(), steps=50).policy
    policy.save(tmp_path / "policy")
    loaded = algos.load_policy(tmp_path / "policy", fresh())
    assert (loaded.probabilities([1, 0, 1, 0]) == policy.probabilities([1, 0, 1, 0])).all()


def test_an_embedding_serves_in_an_exact_method(random_mdp):
    mdp = random_mdp(0)
    torch.manual_seed(0)
    form = algos.policy.TorchModule(nn.Embedding(4, 3).double(), 3, numbered=True)
    best = mdp.start @ algos.solve(mdp).values
    assert algos.trpo(mdp, policy=form, steps=40).returns[-1] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(4, 3), r"shape \(1, 2\), got \(1, 3\)"),
        (nn.Linear(5, 2), r"fails on a batch of shape \(1, 4\)"),
        (nn.Tanh(), "needs trainable parameters"),
        (nn.LSTM(4, 2), "got tuple"),
    ],
)
def test_a_module_that_does_not_fit(module, message):
    with pytest.raises(ValueError, match=message):
        algos.trpo("CartPole-v1", policy=module, steps=10)


def test_the_adapter_serves_the_value_methods_too():
    module = torch.nn.Linear(4, 2, bias=False).double()
    adapter = algos.policy.TorchModule(module, 2)
    linear = Linear(4, 2, module.weight.detach().numpy().T)
    first, second = (
        algos.semi_gradient_sarsa("CartPole-v1", form, gamma=0.9, lam=0.5, steps=100)
        for form in (adapter, linear)
    )
    np.testing.assert_allclose(first.parameters.reshape(2, 4).T, second.approximator.weights)
