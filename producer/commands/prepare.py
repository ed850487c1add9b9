"""gistmill prepare"""

from collections.abc import Mapping
from pathlib import Path

from gistmill.corpora import preparing
from gistmill.errors import SetupError
from gistmill.inputs import Columns
from gistmill.language.words import clean, one_line
from gistmill.options import Options
from gistmill.training.corpus import Corpus, is_prepared
from producer.terminal import ProgressBar, plural, say


def prepare(
    paths: list[Path],
    columns: Columns,
    output: Path,
    preset: str,
    bounds: Mapping[str, float],
    domains: list[str],
    language: str | None,
    seed: int,
) -> None:
    if len(domains) not in (0, 1, len(paths)):
        raise SetupError("give --domain once for all the corpora, or once for each")
    if prepared := next(filter(is_prepared, paths), None):
        raise SetupError(f"{prepared} is prepared already; to do it again, name the files in it")
    language = Options.of(language=language).language
    corpora = [Corpus(path, columns) for path in paths]
    tags = [one_line(clean(domain)).casefold() for domain in domains or [""]] * len(paths)
    settings = preparing.PRESETS[preset].with_bounds(bounds)
    try:
        with ProgressBar("Preparing") as bar:
            report = preparing.prepare(
                zip(corpora, tags, strict=False), output, settings, language, seed, bar.update
            )
    finally:  # they may be why nothing is left
        for corpus in corpora:
            corpus.report_faults(say)

    print(f"Read {plural(report.read, 'record')} and dropped {sum(report.dropped.values()):,}")
    for cause, count in report.dropped.items():
        print(f"{count:>9,}  {cause}")
    print(f"Wrote {output}")
    for name, counts in report.splits.items():
        kinds = ", ".join(f"{count:,} {domain}" for domain, count in counts.items())
        print(f"{sum(counts.values()):>9,}  {name}: {kinds or 'empty'}")
    if not all(report.splits.values()):
        say("Warning: there are too few unrelated records to fill every split.")
