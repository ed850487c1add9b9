"""The loss plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gistmill.training.schedule import Progress

_POINTS = 100


def plot_losses(progress: Progress, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="step", ylabel="loss")
    if progress.step:
        stretches = np.array_split(np.arange(progress.step), min(progress.step, _POINTS))
        losses = np.array(progress.losses)
        steps, means = zip(*((s.mean() + 1, losses[s].mean()) for s in stretches), strict=True)
        axes.plot(steps, means, color="0.6", label="train")
        axes.axvline(progress.best.step, color="C2", linestyle=":", label="best model")
    checks = progress.checks
    axes.plot([c.step for c in checks], [c.loss for c in checks], "o-", color="C0", label="dev")
    axes.legend()
    figure.savefig(path, dpi=120)
