"""Storing scores beside results."""

import json
from collections.abc import Mapping

from db.score_tables import scores
from db.store import Store, retried


@retried
def save_scores(store: Store, run_id: int, by_position: Mapping[int, Mapping[str, float]]) -> None:
    """Scoring a run again replaces what it had."""
    rows = [
        {"position": position, "body": json.dumps({k: round(v, 2) for k, v in values.items()})}
        for position, values in by_position.items()
    ]
    if rows:
        save = store.upsert(scores).values(run_id=run_id)
        save = save.on_conflict_do_update(
            index_elements=scores.primary_key.columns, set_={"body": save.excluded.body}
        )
        with store.write() as connection:
            connection.execute(save, rows)
