"""Why documents are not moving, in words."""

from db import fleet, queue
from db.queries import count_items
from db.runs import load_run
from db.store import Store
from db.tables import Stage
from producer.durations import duration
from producer.terminal import plural


def next_in_line(store: Store, run_id: int | None) -> dict[Stage, list[queue.Due]]:
    """For a run, the queues of its recipe: its own jobs may lie behind a million others."""
    heads = {stage: queue.due_recipes(store, stage) for stage in Stage}
    if run_id is None:
        return heads
    run = load_run(store, run_id)
    is_waiting = not run.is_paused and count_items(store, run_id).queued > 0
    return {
        stage: [due for due in found if is_waiting and due.recipe_id == run.recipe_id]
        for stage, found in heads.items()
    }


def troubles(store: Store, run_id: int | None, *, with_figures: bool = False) -> list[str]:
    """Without figures the words stay the same, so that a command can say each trouble once."""
    members, heads = fleet.live_members(store), next_in_line(store, run_id)
    found = [f"{m.name}: {m.broker_trouble}" for m in members if m.broker_trouble]
    if heads[Stage.MODEL]:
        found += [f"{m.name}: {m.model_trouble}" for m in members if m.model_trouble]
    for stage in Stage:
        codes = {member.code for member in members if member.stage == stage}
        unserved = [due for due in heads[stage] if due.code not in codes]
        if unserved and codes:
            found.append(
                f"Documents wait for a {stage} worker with code {unserved[0].code}; those alive "
                f"have {', '.join(sorted(codes))}. Run `gistmill resume RUN` with their version."
            )
        elif unserved:
            lack = _lack(store, run_id, stage, unserved) if with_figures else "is alive"
            found.append(f"No {stage} worker {lack}. Start one: `gistmill worker --stage {stage}`")
    return found


def _lack(store: Store, run_id: int | None, stage: Stage, heads: list[queue.Due]) -> str:
    seconds = fleet.seconds_without(store, stage) or max(due.waited for due in heads)
    return (
        f"for {duration(seconds)}; {plural(count_items(store, run_id).queued, 'document')} waiting"
    )
