"""gistmill schedule"""

import json
import os
import time
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from db.digests import Delivery, pending_deliveries
from db.schedules import Schedule, Task, add_schedule, list_schedules, remove_schedule
from gistmill.errors import SetupError
from gistmill.inputs import Columns
from gistmill.language.words import clean
from gistmill.options import Options, Recipe
from producer.digests.mail import MailServer, recipients
from producer.feeds.choices import lasting, scope_of
from producer.schedules.times import cron_line, next_slot, zone_name
from producer.storage import open_store
from producer.terminal import plural, say

_OVERDUE_SECONDS = 60


def timed_task(when: str, zone: str | None, options: Options) -> Task:
    task = Task(cron=cron_line(when), zone=zone_name(zone))
    next_slot(task.cron, task.zone, time.time())
    Recipe.pin(options)  # a wrong model is an error now, not in the night
    task.options = lasting(options).model_dump(exclude_unset=True)
    return task


def scanning(task: Task, folder: Path, columns: Columns, *digest_options: object) -> Task:
    if any(digest_options):
        raise SetupError(
            "--group, --topic, --mail and --output are for feeds; "
            "`gistmill export` writes a folder's summaries"
        )
    named = {name: column for name, column in asdict(columns).items() if column}
    return task.model_copy(update={"folder": _absolute(folder), "columns": named})


def polling(
    task: Task,
    group: str | None,
    topic: str | None,
    mail: list[str],
    output: Path | None,
    format: str,
) -> Task:
    destinations = recipients(mail)
    if mail:
        try:
            MailServer.from_environment()
        except SetupError as error:  # the scheduler may have other settings than this command
            say(f"Warning: {error}.")
    if output:
        output.mkdir(parents=True, exist_ok=True)
        if not os.access(output, os.W_OK):
            raise SetupError(f"cannot write to {output}")
        destinations.append(_absolute(output))
    if topic and not destinations:
        raise SetupError("--topic is for a digest, so it needs --mail or --output")
    with open_store() as store:
        scope = scope_of(store, group, topic)
    changes = {"scope": scope, "destinations": list(dict.fromkeys(destinations)), "format": format}
    return task.model_copy(update=changes)


def add(task: Task) -> None:
    slot = next_slot(task.cron, task.zone, time.time())
    with open_store() as store:
        twins = [schedule.id for schedule in list_schedules(store) if schedule.task == task]
        print(twins[0] if twins else add_schedule(store, task, slot), flush=True)
    say(f"It {_purpose(task)}, next at {_local(slot, task)}, while `gistmill scheduler` runs.")


def show(*, as_json: bool) -> None:
    with open_store() as store:
        schedules, pending = list_schedules(store), pending_deliveries(store)
    own = {s.id: [each for each in pending if each.schedule_id == s.id] for s in schedules}
    if as_json:
        report = [
            s.model_dump(exclude={"told_upto"})
            | {"undelivered": [each.model_dump() for each in own[s.id]]}
            for s in schedules
        ]
        print(json.dumps(report))
    elif schedules:
        print(clean("\n".join(_as_text(schedule, own[schedule.id]) for schedule in schedules)))
    else:
        say("There are no schedules. To add one: gistmill schedule add 07:00 -o FOLDER")


def remove(number: int) -> None:
    with open_store() as store:
        if not remove_schedule(store, number):
            raise SetupError(f"there is no schedule {number}; `gistmill schedule list` shows them")
    say(f"Removed schedule {number}.")


def _absolute(folder: Path) -> str:
    if clean(path := str(folder.resolve())) != path:
        raise SetupError(f"{path} has a name that cannot be stored; rename it")
    return path


def _purpose(task: Task) -> str:
    if task.folder:
        return f"scans {task.folder}"
    feeds = f"the feeds of {task.scope.group}" if task.scope.group else "all feeds"
    if not task.destinations:
        return f"polls {feeds}, with no digest (for one, give --mail or --output)"
    topic = f" on {task.scope.topic}" if task.scope.topic else ""
    return f"polls {feeds}, and delivers a digest{topic} to {', '.join(task.destinations)}"


def _local(moment: float, task: Task) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(task.zone)):%a %Y-%m-%d %H:%M %Z}"


def _as_text(schedule: Schedule, undelivered: list[Delivery]) -> str:
    task = schedule.task
    lines = [f"{schedule.id:>4}  {task.cron} in {task.zone}: {_purpose(task)}"]
    if schedule.error:
        lines.append(f"Failed: {schedule.error}")
    is_late = schedule.due_at < time.time() - _OVERDUE_SECONDS
    late = " (under way, or no `gistmill scheduler` runs)" * is_late
    lines.append(f"Next: {_local(schedule.due_at, task)}{late}")
    if schedule.fired_at:
        lines.append(f"Last: {_local(schedule.fired_at, task)}. {schedule.outcome}.")
    for each in undelivered:
        failed = f" after {plural(each.attempts, 'attempt')} ({each.error})" if each.error else ""
        lines.append(
            f"Digest {each.digest_id} has not reached {each.destination}{failed}; "
            f"next try {_local(each.due_at or 0, task)}"
        )
    return "\n      ".join(lines)
