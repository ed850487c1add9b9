"""Fitting the extractor's small networks with torch, for use without it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gistmill.extractors.learned.model import Network
from gistmill.prose import Floats

_BATCH = 512
_MIN_STEPS = 300


def fit_network(
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    loss: Callable[..., Tensor],
    widths: tuple[int, ...],
    epochs: int,
) -> Network:
    """Rows are drawn in proportion to their weights. The same data gives the same network."""
    mean, spread = (
        inputs.mean(axis=0, dtype=np.float64),
        inputs.std(axis=0, dtype=np.float64) + 1e-3,
    )
    x = torch.from_numpy(inputs - mean.astype(np.float32)).div_(torch.from_numpy(spread))
    y = torch.from_numpy(targets).float()
    steps = max(_MIN_STEPS, epochs * len(x) // _BATCH)
    draws = np.random.default_rng(0).choice(len(x), (steps, _BATCH), p=weights / weights.sum())

    with torch.random.fork_rng():
        torch.manual_seed(0)
        sizes = (x.shape[1], *widths)
        hidden = [nn.Linear(a, b) for a, b in zip(sizes, widths, strict=False)]
        output = nn.Linear(widths[-1], y.shape[1])
        stack = [part for layer in hidden for part in (layer, nn.ReLU(), nn.Dropout(0.1))]
        network = nn.Sequential(*stack, output)
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
        for rows in torch.from_numpy(draws):
            optimizer.zero_grad()
            loss(network(x[rows]), y[rows]).backward()
            optimizer.step()
            schedule.step()

    layers = [torch.cat([n.weight.T, n.bias[None]]).detach().numpy() for n in (*hidden, output)]
    # Fold the scaling of the inputs into the first layer.
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Network(np.array([inputs.min(axis=0), inputs.max(axis=0)]), layers)
