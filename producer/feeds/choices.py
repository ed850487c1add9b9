"""What a user types once, in a form that holds on later nights."""

from pathlib import Path

from db.digests import Scope
from db.feeds import list_feeds
from db.store import Store
from gistmill.errors import SetupError
from gistmill.language.words import clean, fold, one_line, tokens
from gistmill.options import Options

_MAY_BE_FOLDERS = ("extractor", "model", "adapter", "entailment")


def group_name(typed: str | None) -> str | None:
    return "/".join(filter(None, map(one_line, clean(typed or "").split("/")))) or None


def known_group(store: Store, typed: str | None) -> str | None:
    """As its feeds spell it. Raises SetupError for one without feeds, which is likely mistyped."""
    if typed is None:
        return None
    if not (group := group_name(typed)):  # such as an unset variable, which must not mean all
        raise SetupError("--group needs a name")
    names = sorted({name for feed in list_feeds(store) for name in feed.groups})
    for name in names:
        if fold(start := "/".join(name.split("/")[: group.count("/") + 1])) == fold(group):
            return start
    raise SetupError(f"there is no group {group}; the groups are: {', '.join(names) or 'none'}")


def scope_of(store: Store, group: str | None, topic: str | None) -> Scope:
    if topic is not None and not tokens(topic):
        raise SetupError("--topic needs a word")
    return Scope(group=known_group(store, group), topic=topic and one_line(clean(topic)))


def lasting(options: Options) -> Options:
    """With absolute paths, since a digest or the scheduler may run in another folder."""
    given = options.model_dump(include=set(_MAY_BE_FOLDERS), exclude_unset=True)
    paths = {name: Path(value).expanduser() for name, value in given.items() if value}
    return options.model_copy(update={n: str(p.resolve()) for n, p in paths.items() if p.is_dir()})
