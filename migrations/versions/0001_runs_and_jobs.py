"""Recipes, runs, items, jobs and what each job holds."""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_SIDES = {"insert": {"new": 1}, "update": {"old": -1, "new": 1}, "delete": {"old": -1}}
_KIND = "run_id, state, error_code, is_repeated"
_ADD_UP = f"ON CONFLICT ({_KIND}, shard) DO UPDATE SET items = tally.items + excluded.items"


def upgrade() -> None:
    _numbered_table(
        "recipe",
        sa.Column("key", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("extractor", sa.LargeBinary),
    )
    _numbered_table(
        "run",
        sa.Column("recipe_id", _ID, sa.ForeignKey("recipe.id"), nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        _flag("is_paused"),
        sa.Column("intake", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    _numbered_table(
        "job",
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("recipe_id", _ID, sa.ForeignKey("recipe.id"), nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("priority", sa.Integer, nullable=False),
        _flag("is_paused"),
        sa.Column("token", sa.Integer, nullable=False, server_default="0"),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("worker", sa.Text),
        sa.Column("lease_until", sa.Double),
        sa.Column("ready_at", sa.Double, nullable=False),
        sa.Column("claimed_at", sa.Double),
    )
    _job_index("job_reusable", ["key"], "state IN ('ready', 'leased', 'done')", unique=True)
    _job_index(
        "job_ready", ["stage", "recipe_id", "priority", "id"], "state = 'ready' AND NOT is_paused"
    )
    _job_index("job_leased", ["lease_until"], "state = 'leased'")

    op.create_table(
        "item",
        sa.Column("run_id", _ID, sa.ForeignKey("run.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", _ID, primary_key=True),
        sa.Column("job_id", _ID, sa.ForeignKey("job.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("identity", sa.LargeBinary, nullable=False),
        _flag("is_repeated"),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("error_code", sa.Text, nullable=False),
    )
    op.create_index("item_job", "item", ["job_id"])
    op.create_index("item_identity", "item", ["identity", "run_id"])

    _table_by_job(
        "original",
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("sha256", sa.LargeBinary, nullable=False),
        sa.Column("path", sa.LargeBinary),
        sa.Column("data", sa.LargeBinary),
    )
    _table_by_job("plan", sa.Column("body", sa.Text, nullable=False))
    _table_by_job("document", sa.Column("body", sa.LargeBinary, nullable=False))
    _table_by_job(
        "outcome",
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("terms", sa.Text),
        sa.Column("finished_at", sa.Double, nullable=False),
    )
    _table_by_job(
        "metric",
        sa.Column("stage", sa.Text, primary_key=True),
        sa.Column("worker", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("wait_seconds", sa.Double, nullable=False),
        sa.Column("work_seconds", sa.Double),
        *(
            sa.Column(name, sa.Integer)
            for name in ("words_in", "words_out", "tokens_in", "tokens_out")
        ),
    )
    op.create_table(
        "tally",
        sa.Column("run_id", _ID, sa.ForeignKey("run.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("state", sa.Text, primary_key=True),
        sa.Column("error_code", sa.Text, primary_key=True),
        sa.Column("is_repeated", sa.Boolean, primary_key=True),
        sa.Column("shard", sa.Integer, primary_key=True),
        sa.Column("items", _ID, nullable=False),
    )
    op.create_table(
        "worker",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("model_trouble", sa.Text),
        sa.Column("broker_trouble", sa.Text),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for statement in _sqlite_extras() if is_sqlite else _postgres_extras():
        op.execute(statement)


def _sqlite_extras() -> Iterator[str]:
    for event, sides in _SIDES.items():
        rows = ", ".join(
            f"({side}.run_id, {side}.state, {side}.error_code, {side}.is_repeated, 0, {sign})"
            for side, sign in sides.items()
        )
        yield f"""CREATE TRIGGER tally_{event} AFTER {event} ON item
            BEGIN INSERT INTO tally VALUES {rows} {_ADD_UP}; END"""
    # The terms are already folded and stemmed, and "ascii" leaves other scripts alone.
    yield """CREATE VIRTUAL TABLE search USING fts5(
        terms, content=outcome, content_rowid=job_id, tokenize=ascii, detail=none)"""
    yield """CREATE TRIGGER search_insert AFTER INSERT ON outcome
        BEGIN INSERT INTO search (rowid, terms) VALUES (new.job_id, new.terms); END"""
    yield """CREATE TRIGGER search_delete AFTER DELETE ON outcome
        BEGIN INSERT INTO search (search, rowid, terms)
        VALUES ('delete', old.job_id, old.terms); END"""


def _postgres_extras() -> Iterator[str]:
    for event, sides in _SIDES.items():
        rows = " UNION ALL ".join(
            f"SELECT *, {n} AS n FROM {side}_rows" for side, n in sides.items()
        )
        yield f"""CREATE FUNCTION tally_{event}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO tally SELECT {_KIND}, mod(pg_backend_pid(), 32), sum(n)
            FROM ({rows}) AS changes GROUP BY {_KIND} ORDER BY {_KIND} {_ADD_UP};
            RETURN NULL; END $$"""
        tables = " ".join(f"{side} TABLE AS {side}_rows" for side in sides)
        yield f"""CREATE TRIGGER tally_{event} AFTER {event} ON item REFERENCING {tables}
            FOR EACH STATEMENT EXECUTE FUNCTION tally_{event}()"""
    yield "CREATE INDEX search ON outcome USING gin (string_to_array(terms, ' '))"
    # Claims read past dead index entries, which by default pile up to a fifth of all jobs.
    yield """ALTER TABLE job SET (autovacuum_vacuum_scale_factor = 0,
        autovacuum_vacuum_threshold = 20000, vacuum_index_cleanup = on)"""


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _numbered_table(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name, sa.Column("id", _ID, primary_key=True), *columns, sqlite_autoincrement=True
    )


def _table_by_job(name: str, *columns: sa.schema.SchemaItem) -> None:
    job = sa.ForeignKey("job.id", ondelete="CASCADE")
    op.create_table(name, sa.Column("job_id", _ID, job, primary_key=True), *columns)


def _job_index(name: str, columns: list[str], condition: str, *, unique: bool = False) -> None:
    where = sa.text(condition)
    op.create_index(name, "job", columns, unique=unique, sqlite_where=where, postgresql_where=where)
