"""How results scored against their references."""

from sqlalchemy import Column, ForeignKeyConstraint, Table, Text

from db.columns import Id
from db.tables import metadata

# By item, not by job: records that share a text, and so a result, may differ in their reference.
scores = Table(
    "score",
    metadata,
    Column("run_id", Id, primary_key=True),
    Column("position", Id, primary_key=True),
    Column("body", Text, nullable=False),  # a JSON object of numbers, by measure
    ForeignKeyConstraint(
        ["run_id", "position"], ["item.run_id", "item.position"], ondelete="CASCADE"
    ),
)
