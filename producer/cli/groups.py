"""Groups of options that several commands take, and read back from their context."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any

from typer import Context

from producer.cli import arguments as the

if TYPE_CHECKING:
    from gistmill.inputs import Columns
    from gistmill.options import Options

Command = Callable[..., None]


def group(**members: Any) -> Callable[[Command], Command]:
    """A decorator that gives a command these options, each None by default."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if name not in members})

        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in members.items()
        ]
        own = signature(command)
        vars(call)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *added])
        call.__annotations__ = command.__annotations__ | members
        return call

    return decorate


with_common_options = group(
    words=the.Words,
    sentences=the.Sentences,
    ratio=the.Ratio,
    mode=the.Mode,
    extractor=the.Extractor,
    model=the.Model,
    adapter=the.Adapter,
    domain=the.Domain,
    checker=the.Checker,
    entailment=the.Entailment,
    language=the.Language,
)
with_columns = group(
    id_column=the.IdColumn, title_column=the.TitleColumn, text_column=the.TextColumn
)


def with_options(command: Command) -> Command:
    """For documents. A digest, whose stories have no sections, takes only the common ones."""
    return with_common_options(group(focus=the.Focus, by_section=the.BySection)(command))


def options_of(context: Context) -> "Options":
    from gistmill.options import Options

    given = {name: context.params.get(name) for name in Options.model_fields}
    return Options.of(**{name: value for name, value in given.items() if value is not None})


def columns_of(context: Context) -> "Columns":
    from gistmill.inputs import Columns

    return Columns(*(context.params.get(f"{name}_column") for name in ("id", "title", "text")))
