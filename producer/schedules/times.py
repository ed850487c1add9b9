"""When a schedule fires."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from gistmill.errors import SetupError

_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d)")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


def cron_line(text: str) -> str:
    """Also from "07:30" or "@daily"."""
    text = " ".join(text.split())
    if time := _TIME_OF_DAY.fullmatch(text):
        return f"{int(time[2])} {int(time[1])} * * *"
    return _NICKNAMES.get(text.lower(), text)


def zone_name(name: str | None) -> str:
    """In any letter case. None is this machine's."""
    name = name or get_localzone_name() or "UTC"
    if known := {zone.lower(): zone for zone in available_timezones()}.get(name.lower()):
        return known
    raise SetupError(f"{name} is not a time zone; give one such as Africa/Cairo or UTC")


def next_slot(cron: str, zone: str, after: float) -> float:
    """A time that the clocks skip comes at the jump. One that they repeat comes once."""
    try:
        for time in CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(zone))):
            if time.timestamp() > after:  # within a repeated hour, cronsim offers its first pass
                return time.timestamp()
        reason = "it never comes"
    except CronSimError as error:
        reason = str(error).lower()
    raise SetupError(f'"{cron}" is not a time ({reason}); give one such as 07:00 or "0 7 * * 1-5"')
