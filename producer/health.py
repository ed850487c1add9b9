"""Why documents are not moving, in words."""

from db import fleet, queue
from db.store import Store
from db.tables import Stage


def troubles(store: Store, run_id: int | None) -> list[str]:
    members = fleet.live_members(store)
    found = [f"{member.name}: {member.trouble}" for member in members if member.trouble]
    for stage in Stage:
        codes = {member.code for member in members if member.stage == stage}
        unserved = [due for due in queue.due_recipes(store, stage, run_id) if due.code not in codes]
        if unserved and codes:
            found.append(
                f"Documents wait for a {stage} worker with code {unserved[0].code}; those alive "
                f"have {', '.join(sorted(codes))}. Run `gistmill resume` with the workers' version."
            )
        elif unserved:
            found.append(f"No {stage} worker is alive. Start one: gistmill worker --stage {stage}")
    return found
