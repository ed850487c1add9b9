"""The scores of results against their references."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "score",
        sa.Column("run_id", _ID, primary_key=True),
        sa.Column("position", _ID, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id", "position"], ["item.run_id", "item.position"], ondelete="CASCADE"
        ),
    )
