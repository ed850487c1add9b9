"""Runs and their recipes."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select

from db.columns import Now
from db.store import Store, retried
from db.tables import recipes, runs
from gistmill.errors import SetupError
from gistmill.options import Recipe


@dataclass(frozen=True)
class Run:
    id: int
    recipe_id: int
    recipe: Recipe
    priority: int
    is_paused: bool = False


@retried
def create_run(
    store: Store, recipe: Recipe, priority: int | None, extractor: bytes | None = None
) -> Run:
    """Lower priorities go first. Without one, it goes ahead of every run so far."""
    with store.write() as connection:
        recipe_id = save_recipe(store, connection, recipe, extractor)
        if priority is None:
            priority = (connection.scalar(select(func.min(runs.c.priority))) or 0) - 1
        new = insert(runs).values(recipe_id=recipe_id, priority=priority, created_at=Now())
        return Run(connection.scalars(new.returning(runs.c.id)).one(), recipe_id, recipe, priority)


def save_recipe(
    store: Store, connection: Connection, recipe: Recipe, extractor: bytes | None
) -> int:
    row = {"key": recipe.key, "body": recipe.model_dump_json(), "code": recipe.code}
    connection.execute(
        store.upsert(recipes).on_conflict_do_nothing(), row | {"extractor": extractor}
    )
    recipe_id: int = connection.scalars(select(recipes.c.id).filter_by(key=recipe.key)).one()
    return recipe_id


@retried
def load_run(store: Store, run_id: int) -> Run:
    with store.read() as connection:
        return find_run(connection, run_id)


def find_run(connection: Connection, run_id: int, *, lock: bool = False) -> Run:
    """The lock keeps the run from being paused or purged until the transaction ends."""
    query = select(runs, recipes.c.body).join(recipes).where(runs.c.id == run_id)
    row = connection.execute(query.with_for_update(read=True, of=runs) if lock else query).first()
    if row is None:
        raise SetupError(f"there is no run {run_id}; `gistmill status` lists the latest")
    recipe = Recipe.model_validate_json(row.body)
    return Run(row.id, row.recipe_id, recipe, row.priority, row.is_paused)


def load_recipe(store: Store, recipe_id: int) -> tuple[Recipe, bytes | None]:
    """With the weights of the user's own extractor, if it has one."""
    (row,) = store.rows(select(recipes).filter_by(id=recipe_id))
    return Recipe.model_validate_json(row.body), row.extractor
