"""What the dashboard and the API keep."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
