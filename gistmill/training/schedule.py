"""How long and how fast to train, and how far a training has come."""

from pydantic import BaseModel, Field

from gistmill.options import Checked

_WARM_UP = 0.05


class Schedule(Checked, frozen=True):
    learning_rate: float = Field(gt=0, le=1)
    batch_size: int = Field(ge=1)
    epochs: int = Field(ge=1)
    minutes: float | None = Field(None, gt=0, allow_inf_nan=False)
    """Of training and checking, over all attempts. The first limit to be reached ends it."""
    patience: int = Field(3, ge=1)
    """It stops early after this many checks in a row that find no better model."""
    seed: int = Field(0, ge=0, lt=2**32)

    def rate_at(self, share: float) -> float:
        """Up and then down in straight lines, over the training's steps or its time."""
        rising, falling = (share + 0.1 * _WARM_UP) / _WARM_UP, (1 - share) / (1 - _WARM_UP)
        return self.learning_rate * max(0.01, min(1, rising, falling))


class Check(BaseModel):
    """One measurement on the dev items."""

    step: int
    loss: float
    score: float


class Progress(BaseModel):
    losses: list[float] = []
    """One for each step taken."""
    checks: list[Check] = []
    """The first is from before any step."""
    seconds: float = 0.0
    share: float = 0.0
    """Of the whole schedule, from 0 to 1."""
    checked_share: float = 0.0
    check_seconds: float = 0.0
    dev_items: int = 0
    """How many each check reads."""
    score_name: str | None = None

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def expected_steps(self) -> int | None:
        return round(self.step / self.share) if self.step else None

    @property
    def best(self) -> Check:
        """Among the trained models, so that an untrained one is never passed off as trained."""
        return max(self.checks[1:], key=lambda check: (check.score, -check.loss))

    @property
    def checks_since_best(self) -> int:
        return sum(check.step > self.best.step for check in self.checks[1:])
