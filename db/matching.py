"""Finding the newest jobs whose results have some terms, without reading all that do."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    and_,
    column,
    func,
    literal_column,
    select,
    table,
)

from db.store import Store
from db.tables import outcomes

_NEWEST = 10_000
_LAST_ID = 2**62


class Way(NamedTuple):
    rows: FromClause
    job_id: ColumnElement[int]
    """In descending order of this, the rows come without being sorted."""
    matches: ColumnElement[bool]


def ways_to_match(
    store: Store, terms: list[str], upto: int | None, *, is_in_run: bool
) -> Iterator[Way]:
    """The cheapest first. Each finds the newest matches up to a job, and the last finds all."""
    upto = upto or _LAST_ID
    if store.is_local:
        index = table("search", column("rowid"), column("search"))
        quoted = " ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
        yield Way(index, index.c.rowid, index.c.search.match(quoted) & (index.c.rowid <= upto))
        return
    # Postgres's index has no order, and its planner cannot tell a rare word from a common one.
    # So the newest are read through, which settles a common word, and the index does the others.
    read = select(*outcomes.c["job_id", "terms"]).where(outcomes.c.job_id <= upto)
    some = (
        read if is_in_run else read.order_by(outcomes.c.job_id.desc()).limit(_NEWEST)
    ).subquery()
    spaced = " " + some.c.terms + " "
    yield Way(some, some.c.job_id, and_(*(func.strpos(spaced, f" {term} ") > 0 for term in terms)))
    if is_in_run:
        return
    held = func.string_to_array(outcomes.c.terms, literal_column("' '"))
    has_all = held.bool_op("@>")(func.string_to_array(" ".join(terms), " "))
    indexed = select(outcomes.c.job_id).where(has_all).cte().prefix_with("MATERIALIZED")
    ordered = select(indexed).order_by(indexed.c.job_id.desc()).subquery()
    yield Way(ordered, ordered.c.job_id, ordered.c.job_id <= upto)
