"""What the dashboard and the API keep."""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_SIDES = {"insert": {"new": 1}, "update": {"old": -1, "new": 1}, "delete": {"old": -1}}
_ADD_UP = (
    "ON CONFLICT (state, error_code, shard) DO UPDATE SET items = total.items + excluded.items"
)
_COUNTS = (
    *("done", "failed", "sentences_written", "sentences_replaced"),
    *(f"within_{seconds}" for seconds in (1, 2, 5, 15, 60, 300, 900, 3600, 14_400, 86_400)),
)


def upgrade() -> None:
    # First, since it keeps other connections from writing items until the totals are complete.
    failed = sa.text("state = 'failed'")
    columns = ["error_code", "run_id", "position"]
    op.create_index("item_failed", "item", columns, sqlite_where=failed, postgresql_where=failed)
    op.create_table(
        "total",
        sa.Column("state", sa.Text, primary_key=True),
        sa.Column("error_code", sa.Text, primary_key=True),
        sa.Column("shard", sa.Integer, primary_key=True),
        sa.Column("items", _ID, nullable=False),
    )
    op.execute("""INSERT INTO total SELECT state, error_code, 0, sum(items) FROM tally
        WHERE NOT is_repeated GROUP BY state, error_code""")
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for statement in _sqlite_triggers() if is_sqlite else _postgres_triggers():
        op.execute(statement)

    op.create_table(
        "activity",
        sa.Column("step", _ID, primary_key=True),
        sa.Column("period", _ID, primary_key=True),
        sa.Column("shard", sa.Integer, primary_key=True),
        sa.Column("latency_seconds", sa.Double, nullable=False),
        *(sa.Column(name, _ID, nullable=False) for name in _COUNTS),
    )
    op.create_table(
        "departure",
        sa.Column("stage", sa.Text, primary_key=True),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    run = sa.ForeignKey("run.id", ondelete="CASCADE")
    op.create_table(
        "idempotency_key",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("request", sa.LargeBinary, nullable=False),
        sa.Column("run_id", _ID, run, nullable=False, unique=True),
    )


def _sqlite_triggers() -> Iterator[str]:
    for event, sides in _SIDES.items():
        rows = ", ".join(
            f"({side}.state, {side}.error_code, 0, {sign} * (NOT {side}.is_repeated))"
            for side, sign in sides.items()
        )
        yield f"""CREATE TRIGGER total_{event} AFTER {event} ON item
            BEGIN INSERT INTO total VALUES {rows} {_ADD_UP}; END"""


def _postgres_triggers() -> Iterator[str]:
    yield """CREATE FUNCTION free_shard() RETURNS integer LANGUAGE plpgsql AS $$
        DECLARE shard integer := 0; BEGIN
        WHILE NOT pg_try_advisory_xact_lock(1735, shard) LOOP shard := shard + 1; END LOOP;
        RETURN shard; END $$"""
    for event, sides in _SIDES.items():
        rows = " UNION ALL ".join(
            f"SELECT *, {n} AS n FROM {side}_rows" for side, n in sides.items()
        )
        yield f"""CREATE FUNCTION total_{event}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO total SELECT state, error_code, free_shard(), sum(n)
            FROM ({rows}) AS changes WHERE NOT is_repeated GROUP BY state, error_code {_ADD_UP};
            RETURN NULL; END $$"""
        tables = " ".join(f"{side} TABLE AS {side}_rows" for side in sides)
        yield f"""CREATE TRIGGER total_{event} AFTER {event} ON item REFERENCING {tables}
            FOR EACH STATEMENT EXECUTE FUNCTION total_{event}()"""
