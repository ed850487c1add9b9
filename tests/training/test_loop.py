import json
import random
from itertools import count

import pytest
import torch

from gistmill import SetupError
from gistmill.training import loop
from gistmill.training.schedule import Schedule
from gistmill.training.task import Assessment, Task

_chance = random.Random(0)
POINTS = [(x := _chance.uniform(-1, 1), 3 * x + 1, _chance.randint(1, 9)) for _ in range(48)]


class Line(Task):
    """Items are (x, y, weight). Dropout makes the result depend on the random state."""

    def __init__(self, dropout=0.2):
        super().__init__()
        torch.manual_seed(0)
        self.frozen = torch.nn.Linear(1, 16).requires_grad_(False)
        self.rest = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(16, 1))
        self.seen = []

    def loss(self, batch):
        self.seen += batch if self.training else []
        x, y, weight = torch.tensor(batch).T
        return (self.rest(self.frozen(x[:, None]))[:, 0] - y).square() @ weight / weight.sum()

    def size(self, item):
        return 10

    def units(self, item):
        return item[2]


class Killed(BaseException):
    pass


def kill_at(step):
    def watch(progress):
        if progress.step == step:
            raise Killed

    return watch


def fit(task, folder, watch=lambda _: None, save=lambda: None, train=POINTS[:40], **schedule):
    schedule = Schedule(**{"learning_rate": 0.05, "batch_size": 4, "epochs": 3} | schedule)
    return loop.fit(task, train, POINTS[40:], schedule, folder, save, watch)


def weights(task):
    return torch.cat([weight.flatten() for weight in task.parameters()])


@pytest.fixture(autouse=True)
def in_fp32(monkeypatch):
    monkeypatch.setattr(loop, "fast_dtype", lambda _: torch.float32)


def test_it_learns_from_each_item_once_an_epoch(tmp_path):
    progress = fit(task := Line(), tmp_path)
    assert progress.best.loss < progress.checks[0].loss / 10
    assert sorted(task.seen) == sorted(POINTS[:40] * 3)
    assert task.seen[:40] != task.seen[40:80]
    assert [path.name for path in tmp_path.iterdir()] == ["history.json"]
    assert len(json.loads((tmp_path / "history.json").read_text())["losses"]) == 30


@pytest.mark.parametrize("step", [0, 1, 7, 10, 23, 30])
def test_a_resumed_training_ends_exactly_as_an_unbroken_one(tmp_path, step):
    expected = fit(unbroken := Line(), tmp_path / "unbroken")
    with pytest.raises(Killed):
        fit(Line(), tmp_path, kill_at(step))
    progress = fit(resumed := Line(), tmp_path)
    assert torch.equal(weights(resumed), weights(unbroken))
    assert (progress.losses, progress.checks) == (expected.losses, expected.checks)
    assert len(resumed.seen) <= 4 * (30 - step + 4)


def test_a_failure_to_save_loses_no_training(tmp_path):
    with pytest.raises(ZeroDivisionError):
        fit(first := Line(), tmp_path, save=lambda: 1 / 0)
    fit(second := Line(), tmp_path)
    assert not second.seen
    assert torch.equal(weights(first), weights(second))


def test_only_the_same_training_takes_up_a_checkpoint(tmp_path):
    with pytest.raises(Killed):
        fit(Line(), tmp_path, kill_at(9))
    other_base = Line()
    other_base.frozen.weight += 1
    for task, change in (
        (Line(), {"train": POINTS[1:40]}),
        (Line(), {"seed": 1}),
        (other_base, {}),
    ):
        with pytest.raises(SetupError, match="other data or options"):
            fit(task, tmp_path, **change)
    assert fit(Line(), tmp_path, epochs=4, patience=99).step == 40

    (tmp_path / "checkpoint.safetensors").write_bytes(b"cut")
    with pytest.raises(SetupError, match="damaged"):
        fit(Line(), tmp_path)


def test_two_trainings_cannot_share_a_folder(tmp_path):
    with pytest.raises(SetupError, match="another training"):
        fit(Line(), tmp_path, watch=lambda _: fit(Line(), tmp_path))


def test_it_stops_early_and_keeps_the_best_model(tmp_path):
    class Peaking(Line):
        def assess(self, batches):
            history.append(weights(self).clone())
            return Assessment(super().assess(batches).loss, [9, 1, 5, 2, 4][len(history) - 1])

    history = []
    progress = fit(task := Peaking(), tmp_path, patience=2)
    assert (len(progress.checks), progress.best.score) == (5, 5)
    assert progress.step < 30
    assert torch.equal(weights(task), history[2])


@pytest.mark.parametrize("minutes", [1e-6, 1])
def test_minutes_are_counted_over_all_attempts(tmp_path, monkeypatch, minutes):
    class Slow(Line):
        def loss(self, batch):
            clock[0] += 1
            return super().loss(batch)

    clock = [0]
    monkeypatch.setattr(loop.time, "monotonic", lambda: clock[0])
    limits = {"minutes": minutes, "epochs": 1000, "patience": 99}
    if minutes == 1:
        with pytest.raises(Killed):
            fit(Slow(), tmp_path, kill_at(20), **limits)
    clock[0] += 5000
    progress = fit(Slow(), tmp_path, **limits)
    assert progress.checks[-1].step == progress.step
    assert (progress.step == 1) if minutes < 1 else (58 <= progress.seconds <= 61)
    assert clock[0] - 5000 <= 60 * minutes + 4


def test_a_batch_too_large_for_the_memory_is_split_with_the_same_result(tmp_path):
    class Cramped(Line):
        room = 2

        def loss(self, batch):
            if self.training and len(batch) > self.room:
                raise RuntimeError("CUDA out of memory")
            return super().loss(batch)

    fit(whole := Line(dropout=0), tmp_path)
    fit(split := Cramped(dropout=0), tmp_path)
    assert torch.allclose(weights(split), weights(whole), atol=1e-4)
    Cramped.room = 0
    with pytest.raises(SetupError, match="not enough memory"):
        fit(Cramped(), tmp_path)


def test_a_diverging_training_says_so_and_saves_nothing(tmp_path):
    class Diverging(Line):
        def loss(self, batch):
            return super().loss(batch) * (torch.nan if next(calls) > 5 else 1)

    calls = count()
    with pytest.raises(SetupError, match="lower --learning-rate"):
        fit(Diverging(), tmp_path, save=pytest.fail)
