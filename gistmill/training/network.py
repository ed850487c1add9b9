"""Fitting the extractor's small networks with torch, for use without it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gistmill.extractors.learned.model import Network
from gistmill.prose import Floats

_BATCH = 512
_MIN_STEPS = 300
_EPOCHS = 5
_RATE, _TUNING_RATE = 3e-3, 3e-4


def fit_network(
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    loss: Callable[..., Tensor],
    widths: tuple[int, ...],
    start: Network | None = None,
) -> Network:
    """Rows are drawn in proportion to their weights. The same data gives the same network.

    With a `start`, that network is trained on, gently, and its widths are kept.
    """
    bounds = start.bounds if start else np.array([inputs.min(axis=0), inputs.max(axis=0)])
    inputs = inputs.clip(*bounds) if start else inputs
    mean, spread = (
        inputs.mean(axis=0, dtype=np.float64),
        inputs.std(axis=0, dtype=np.float64) + 1e-3,
    )
    if start:  # what is all but constant here must not be blown up, for it varies elsewhere
        spread = np.maximum(spread, (bounds[1] - bounds[0]) / 20)
        widths = tuple(layer.shape[1] for layer in start.layers[:-1])
    x = torch.from_numpy(inputs - mean.astype(np.float32)).div_(torch.from_numpy(spread))
    y = torch.from_numpy(targets).float()
    steps = max(_MIN_STEPS, _EPOCHS * len(x) // _BATCH)
    draws = np.random.default_rng(0).choice(len(x), (steps, _BATCH), p=weights / weights.sum())

    with torch.random.fork_rng():
        torch.manual_seed(0)
        sizes = (x.shape[1], *widths)
        hidden = [nn.Linear(a, b) for a, b in zip(sizes, widths, strict=False)]
        output = nn.Linear(widths[-1], y.shape[1])
        if start:
            _load([*hidden, output], start, mean, spread)
        stack = [part for layer in hidden for part in (layer, nn.ReLU(), nn.Dropout(0.1))]
        network = nn.Sequential(*stack, output)
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
        rate = _TUNING_RATE if start else _RATE
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps)
        for rows in torch.from_numpy(draws):
            optimizer.zero_grad()
            loss(network(x[rows]), y[rows]).backward()
            optimizer.step()
            schedule.step()

    layers = [torch.cat([n.weight.T, n.bias[None]]).detach().numpy() for n in (*hidden, output)]
    # Fold the scaling of the inputs into the first layer.
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Network(bounds, layers)


def _load(linears: list[nn.Linear], start: Network, mean: Floats, spread: Floats) -> None:
    """So that they give for scaled inputs what `start` gives for plain ones."""
    first = start.layers[0]
    scaled = np.vstack([first[:-1] * spread[:, None], first[-1] + mean @ first[:-1]])
    for linear, layer in zip(linears, [scaled, *start.layers[1:]], strict=True):
        weights = torch.tensor(layer)
        linear.load_state_dict({"weight": weights[:-1].T, "bias": weights[-1]})
