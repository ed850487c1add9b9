"""Column types and a clock that behave the same on SQLite and Postgres."""

from typing import Any

from sqlalchemy import BigInteger, Double, Integer
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

# SQLite counts up only a plain INTEGER key.
Id = BigInteger().with_variant(Integer(), "sqlite")
Seconds = Double[float]()  # since 1970, in UTC: SQLite would drop a timestamp's offset


class Now(FunctionElement[float]):
    """The database's clock. Leases must not depend on a worker's."""

    type = Seconds
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"
