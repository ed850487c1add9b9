"""Lengths of time as people say them."""

from producer.terminal import plural

_TIME_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def duration(seconds: float) -> str:
    """In the largest unit of which there are two or so, since "1 hour" hides half an hour."""
    for unit, size in _TIME_UNITS:
        if seconds >= 1.5 * size or seconds == size:
            return plural(round(seconds / size), unit)
    return f"{seconds:.1f} seconds" if 0 < seconds < 0.95 else plural(round(seconds), "second")
