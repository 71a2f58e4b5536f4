"""Each fast kernel against its plain torch version, on seeded random shapes."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from aerial.algorithms.kernels.activations import log
from aerial.algorithms.kernels.attention import summed_attention
from aerial.algorithms.kernels.bridge import backward_in_place, plain_torch
from aerial.algorithms.kernels.choice import explore, greedy_actions, sample_softmax
from aerial.algorithms.kernels.dense import dense
from aerial.algorithms.kernels.elementwise import elu, exp, sigmoid
from aerial.algorithms.kernels.gru import packed_gru
from aerial.algorithms.kernels.history import History, history_linear
from aerial.algorithms.kernels.matmul import product
from aerial.algorithms.kernels.modules import accelerate, apply_each
from aerial.algorithms.kernels.products import matmul, monotonic_layer
from aerial.algorithms.kernels.rmsprop import RMSprop
from aerial.algorithms.kernels.sparing import only_where
from aerial.algorithms.kernels.sparse import sparse_product
from aerial.algorithms.networks import Agent, mlp
from aerial.algorithms.ppo_maths import log_probability_and_entropy
from aerial.algorithms.unroll import unroll
from aerial.envs.interface import EnvSpec, input_size
from aerial.experiment.settings import RunSettings

# On each side of the vector, tile and block sizes.
WIDTHS = [1, 3, 15, 16, 17, 32, 48, 64, 70, 113, 200]
SETTINGS = RunSettings(algorithm="qmix", env="3m")


@pytest.fixture(params=range(8))
def rng(request):
    torch.manual_seed(request.param)
    return np.random.default_rng(request.param)


def affine(*members, inputs, outputs):
    weight = torch.randn(*members, outputs, inputs) / inputs**0.5
    return weight.requires_grad_(), torch.randn(*members, outputs, requires_grad=True)


def packed_sizes(rng):
    return np.sort(rng.integers(1, 40, rng.integers(1, 9)))[::-1].copy()


def assert_versions_agree(function, wanted):
    fast = function()
    with torch.no_grad():  # as in the targets' pass, which keeps no activations
        assert torch.equal(function(), fast)
    with plain_torch():
        plain = function()
    direction = torch.randn_like(plain)
    results = [(each, *torch.autograd.grad(each, wanted, direction)) for each in (fast, plain)]
    for ours, theirs in zip(*results, strict=True):
        assert ours.shape == theirs.shape
        assert (ours - theirs).norm() <= 1e-5 * theirs.norm() + 1e-5


def test_the_product_equals_numpys_and_writes_nowhere_else(rng):
    rows, depth, width = rng.integers(1, 20), rng.integers(1, 500), rng.choice(WIDTHS)
    a, b = rng.standard_normal((depth, rows), np.float32).T, rng.standard_normal((depth, width), np.float32)
    bias, frame = rng.standard_normal((1, width), np.float32), np.full((rows + 8, width + 70), 7, np.float32)
    product(a, b, bias, frame[1 : rows + 1, 1 : width + 1], True)
    expected = np.full(frame.shape, 7.0)
    expected[1 : rows + 1, 1 : width + 1] = np.maximum(a.astype(float) @ b + bias, 0)
    np.testing.assert_allclose(frame, expected, atol=1e-4)


@pytest.mark.parametrize("share", [0, 0.05, 0.3, 1])
@pytest.mark.parametrize("order", "CF")
def test_leaving_out_zeros_changes_no_bit_and_writes_nowhere_else(rng, share, order):
    rows, depth, width = rng.integers(14, 80), rng.choice([20, 64, 65, 128, 300]), rng.choice(WIDTHS[-4:])
    a = np.asarray(rng.normal(size=(rows, depth)) * (rng.random((rows, depth)) < share), np.float32, order)
    b, start = (rng.standard_normal((size, width), np.float32) for size in (depth, rng.choice([1, rows])))
    frames, relu = np.full((2, rows + 8, width + 70), 7, np.float32), bool(rng.integers(2))
    product(a, b, start, frames[0, 1 : rows + 1, 1 : width + 1], relu)
    sparse_product(a, b, start, frames[1, 1 : rows + 1, 1 : width + 1], relu, b, a[:0])
    assert frames[0].tobytes() == frames[1].tobytes()


def test_a_nan_among_zeros_is_not_left_out():
    a, b, out = np.zeros((32, 64), np.float32), np.ones((64, 64), np.float32), np.ones((32, 64), np.float32)
    a[5, 63] = np.nan
    sparse_product(a, b, out, out, True, a[:0], a[:0])
    assert np.isnan(out).all(1).tolist() == [row == 5 for row in range(32)]


@pytest.mark.parametrize("members", [(), (3,)])
def test_dense(rng, members):
    a, b, c = rng.choice(WIDTHS, 3).tolist()
    x = torch.randn(rng.integers(1, 150), 3, a, requires_grad=True)
    parameters = [*affine(*members, inputs=a, outputs=b), *affine(*members, inputs=b, outputs=c)]
    relus = [True, bool(rng.integers(2))]
    assert_versions_agree(lambda: dense(x, parameters, relus), [x, *parameters])


@pytest.mark.parametrize("last", [nn.ReLU, nn.Tanh])
def test_modules_side_by_side(rng, last):
    a, b, c = rng.choice(WIDTHS, 3).tolist()
    modules = nn.ModuleList([mlp(a, b, c), nn.Linear(a, c), mlp(a, c, b).append(last())])
    accelerate(modules)
    x = torch.randn(rng.integers(1, 150), a, requires_grad=True)
    assert_versions_agree(lambda: torch.cat(apply_each(x, *modules), 1), [x, *modules.parameters()])


def test_gru(rng):
    cell, sizes = nn.GRUCell(*rng.choice(WIDTHS, 2).tolist()), packed_sizes(rng)
    x = (5 * torch.randn(sizes.sum(), rng.integers(1, 7), cell.input_size)).requires_grad_()
    assert_versions_agree(lambda: packed_gru(cell, x, sizes), [x, *cell.parameters()])


def test_attention(rng):
    inputs, width = rng.choice(WIDTHS[:-2], 2).tolist()
    x = torch.randn(rng.integers(1, 30), rng.choice([2, 5, 27, 100]), inputs)
    maps = [affine(2, inputs=a, outputs=b) for a, b in [(inputs, 3 * width), (width, width), (width, width)]]
    assert_versions_agree(lambda: summed_attention(x, *maps), [each for pair in maps for each in pair])


def test_history(rng):
    sizes, (state, step, outputs) = packed_sizes(rng), rng.choice(WIDTHS, 3).tolist()
    history = History(torch.randn(sizes.sum(), state), torch.randn(sizes.sum(), step), sizes)
    parameters = affine(inputs=state + 10 * step, outputs=outputs)
    assert_versions_agree(lambda: history_linear(history, *parameters), parameters)


def test_greedy_actions_are_the_first_best_available(rng):
    utilities = torch.randint(-3, 3, (50, 4, 9)) * 0.7
    available = torch.rand(50, 4, 9) < 0.4
    available[..., 8] = True
    with plain_torch():
        expected = greedy_actions(utilities, available)
    assert torch.equal(greedy_actions(utilities, available), expected)
    assert available.gather(2, greedy_actions(utilities * torch.nan, available)[..., None]).all()


@pytest.mark.usefixtures("both_kernel_versions")
def test_an_agent_without_an_available_action_gets_the_first():
    """A slot that was never reset has none, and the actor's next step uses the action as an index."""
    available = torch.tensor([[False, False, False], [False, False, True]])
    assert greedy_actions(torch.tensor([[1.0, 3.0, 2.0]] * 2), available).tolist() == [0, 2]


def test_exploration_and_sampling_have_the_right_frequencies():
    coins = (np.arange(1200) + 0.5) / 1200
    available = np.tile([True, False, True, True, False], (1200, 1))
    actions = np.full(1200, 2)
    explore(available, coins, 0.3, actions)
    assert np.bincount(actions, minlength=5).tolist() == [120, 0, 960, 120, 0]
    actions[:] = 3
    sample_softmax(np.log(np.tile(np.float32([1, 9, 2, 3, 9]), (1200, 1))), available, coins, actions)
    assert np.bincount(actions, minlength=5).tolist() == [200, 0, 400, 600, 0]


@pytest.mark.usefixtures("both_kernel_versions")
def test_an_ordinary_module_trains_as_under_torchs_own_optimiser():
    torch.manual_seed(0)
    layers = {
        "always": nn.Sequential(nn.Linear(5, 7), nn.Tanh(), nn.Linear(7, 7, bias=False), nn.LayerNorm(7)),
        "rarely": nn.Sequential(nn.Linear(5, 3000), nn.ReLU(), nn.Linear(3000, 7)),
    }
    theirs = nn.ModuleDict(layers)
    ours = copy.deepcopy(theirs)
    accelerate(ours)
    optimiser = RMSprop(ours, SETTINGS)
    reference = torch.optim.RMSprop(theirs.parameters(), lr=5e-4, alpha=0.99, eps=1e-5)
    for step in range(30):
        x, y = torch.randn(9, 5), torch.randn(9, 7)
        used = ["always", "rarely"] if step % 14 == 0 else ["always"]
        losses = [(sum(network[name](x) for name in used) - y).square().sum() for network in (ours, theirs)]
        backward_in_place(losses[0])
        losses[1].backward()
        norm = nn.utils.clip_grad_norm_(theirs.parameters(), 10)
        assert optimiser.step() == pytest.approx(norm.item(), rel=1e-4)
        reference.step()
        reference.zero_grad(set_to_none=False)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=2e-5, rtol=0)


def test_asking_for_one_gradient_leaves_the_parameters_alone():
    network, x = nn.Linear(4, 2), torch.randn(3, 4, requires_grad=True)
    accelerate(network)
    optimiser = RMSprop(network, SETTINGS)
    torch.autograd.grad(network(x).sum(), x)
    assert optimiser.step() == 0


def test_misuse_is_an_error_and_never_a_wrong_number():
    network, x = nn.Linear(4, 2), torch.randn(3, 4, requires_grad=True)
    accelerate(network)
    with pytest.raises(ValueError, match="4 inputs was given 5"):
        network(torch.randn(3, 5))
    with pytest.raises(NotImplementedError, match="second derivatives"):
        torch.autograd.grad(network(x).sum(), x, create_graph=True)


def test_hooks_still_run():
    network, seen = nn.Sequential(nn.Linear(4, 2), nn.ReLU()), []
    network[0].register_forward_hook(lambda *_: seen.append(1))
    accelerate(network)
    network(torch.randn(3, 4))
    assert seen == [1]


@pytest.mark.usefixtures("both_kernel_versions")
def test_common_torch_idioms_keep_their_meaning():
    network = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2))
    accelerate(network)
    optimiser, x = RMSprop(network, SETTINGS), torch.ones(3, 4)
    network(x)
    network[0].requires_grad_(False)
    frozen = network[0].weight.clone()
    for forget_gradients in (False, True):
        if forget_gradients:
            network.zero_grad()
        network[1].weight.data = torch.ones_like(network[1].weight)
        backward_in_place(network(x).sum())
        assert optimiser.step() > 0
        assert ((network[1].weight - 1).abs() > 1e-3).all()
        assert ((network[1].weight - 1).abs() < 1e-2).all()
        assert torch.equal(network[0].weight, frozen)


@pytest.mark.parametrize("change", ["activation", "layer", "hook"])
def test_a_network_that_is_changed_after_its_first_call_computes_the_change(change):
    plain = nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, 3))
    ours, x, last = copy.deepcopy(plain), torch.randn(6, 4), nn.Linear(5, 3)
    accelerate(ours)
    ours(x)
    for network in (plain, ours):
        if change == "hook":
            network[0].register_forward_hook(lambda layer, inputs, output: -output)
        else:
            network[1 if change == "activation" else 2] = nn.Tanh() if change == "activation" else last
    torch.testing.assert_close(ours(x), plain(x))


def test_the_stock_network_with_inputs_that_repeat(rng):
    obs_size, width, n_actions = rng.choice(WIDTHS[:-2], 3).tolist()
    spec, sizes = EnvSpec(int(rng.integers(1, 7)), n_actions, obs_size, 1, 9), packed_sizes(rng)
    steps = torch.randn(len(sizes), sizes[0], spec.n_agents, input_size(spec))
    for step in range(1, len(sizes)):
        repeats = torch.rand(steps.shape[1:3]) < rng.choice([0, 0.5, 1])
        steps[step][repeats] = steps[step - 1][repeats]
        steps[step, 0, 0, -1] += 1  # differs in its last number alone
    inputs = torch.cat([step[:size] for step, size in zip(steps, sizes, strict=True)])
    agent, batch = Agent(spec, width), SimpleNamespace(inputs=inputs, sizes=sizes)
    assert_versions_agree(lambda: unroll(agent, spec, batch)[0], list(agent.parameters()))
    torch.testing.assert_close(unroll(agent, spec, batch)[1], agent(batch)[1])


@pytest.mark.parametrize("function", [exp, sigmoid, elu])
def test_elementwise_functions(rng, function):
    x = (4 * torch.randn(rng.choice(WIDTHS), 3)).T.requires_grad_()
    assert_versions_agree(lambda: function(x), [x])
    assert function(torch.tensor([torch.nan])).isnan()


def test_the_logarithm():
    for x in np.geomspace(1e-30, 1e30, 1001):
        assert log(x) == pytest.approx(np.log(x), abs=3e-9)


@pytest.mark.parametrize("members", [(), (3,)])
def test_matmul(rng, members):
    n, k, m = rng.choice(WIDTHS, 3).tolist()
    a, b = torch.randn(3, k, n).mT.requires_grad_(), torch.randn(*members, m, k).mT.requires_grad_()
    assert_versions_agree(lambda: matmul(a, b), [a, b])
    with pytest.raises(ValueError, match="cannot multiply"):
        matmul(a, torch.ones(k + 1, m))


@pytest.mark.parametrize("outputs", [1, 21, 32])
def test_the_monotonic_layer(rng, outputs):
    inputs = int(rng.choice(WIDTHS))
    tensors = [
        torch.randn(7, width).round().requires_grad_() for width in (inputs, inputs * outputs, outputs)
    ]
    assert_versions_agree(lambda: monotonic_layer(*tensors), tensors)


def test_the_policy(rng):
    logits = (5 * torch.randn(9, 2, rng.choice(WIDTHS))).requires_grad_()
    actions = torch.randint(logits.shape[2], (9, 2))
    available = (torch.rand(logits.shape) < 0.5).scatter_(2, actions[..., None], True)
    assert_versions_agree(
        lambda: torch.stack(log_probability_and_entropy(logits, available, actions)), [logits]
    )


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_sparing_rows_changes_none_that_is_needed(rng, share):
    own, shared = torch.randn(8, 3, 5, requires_grad=True), torch.randn(8, 1, 5, requires_grad=True)
    needed = torch.rand(8, 3) < share

    def masked():
        return only_where(needed, lambda a, b: (a * b).sum(-1), own, shared) * needed + (own + shared).sum(-1)

    assert_versions_agree(masked, [own, shared])
