"""Commands that prepare corpora and score summaries."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option, Typer

from producer.cli.corpora import Corpora, corpus_columns_of, with_corpus_columns
from producer.cli.groups import group, options_of

app = Typer()


class PresetName(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


def _count(help: str) -> Any:
    return Annotated[int | None, Option(min=0, metavar="N", help=help)]


def _share(help: str) -> Any:
    return Annotated[float | None, Option(min=0, max=1, metavar="0..1", help=help)]


_BOUNDS = {
    "min_words": _count("Drop shorter texts."),
    "max_words": _count("Drop longer texts."),
    "min_summary_words": _count("Drop shorter summaries."),
    "max_summary_words": _count("Drop longer summaries."),
    "min_compression": _share("Drop summaries that are a smaller share of their text."),
    "max_compression": _share("Drop summaries that are a larger share of their text."),
    "min_language_share": _share("Drop texts with less than this in their language."),
    "min_sentences": _count("Drop texts with fewer sentences."),
    "min_quality": _share("Drop unrelated, garbled, repetitive or cut-off pairs."),
}


@app.command()
@with_corpus_columns
@group(**_BOUNDS)
def prepare(
    context: Context,
    corpora: Corpora,
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The folder to give to train.")
    ],
    preset: Annotated[
        PresetName,
        Option(case_sensitive=False, help="paper keeps short articles only, and folds spelling."),
    ] = PresetName.DEFAULT,
    domain: Annotated[
        list[str] | None,
        Option(metavar="TAG", help="Once for all the corpora, or once for each. Default: guessed."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Keep only this language. Default: any.")
    ] = None,
    seed: Annotated[int, Option(help="Another number draws another split.")] = 0,
) -> None:
    """Clean, filter, label and split corpora for training."""
    from producer.commands.prepare import prepare

    bounds = {name: context.params[name] for name in _BOUNDS if context.params[name] is not None}
    columns, code = corpus_columns_of(context), options_of(context).language
    prepare(corpora, columns, output, preset, bounds, domain or [], code, seed)
