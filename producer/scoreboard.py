"""An evaluation as a table, as JSON, or as a plot."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gistmill.language.words import clean, one_line
from gistmill.metrics.statistics import CONFIDENCE, SPEED, Bootstrap, Estimate
from producer.evaluating import Evaluation, Standing
from producer.terminal import plural

_AGAINST_REFERENCE = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
    "bleu": "BLEU",
    "bertscore": "BERTScore",
}
_MEASURES = _AGAINST_REFERENCE | {
    "words": "words",
    "new_1grams": "new words, %",
    "new_2grams": "new bigrams, %",
    "new_3grams": "new trigrams, %",
    "supported": "supported, %",
    "replaced": "replaced by the check, %",
    SPEED: "documents a second",
}
_COMPARED = {
    "rouge2": "ROUGE-2",
    "rougeLsum": "Lsum",
    "bleu": "BLEU",
    "bertscore": "BERTScore",
    "words": "words",
    "new_2grams": "new %",
    "supported": "supported %",
    SPEED: "docs/s",
}
FEW_DOCUMENTS = 20


def evaluation_table(evaluation: Evaluation) -> str:
    """One system beside the baselines, a measure to a row."""
    system, lead = evaluation.systems[0].scores, evaluation.lead.scores
    rows = [["", "system", "lead", "oracle", "system - lead"]]
    for measure, label in _MEASURES.items():
        if measure in system:
            cells = [_ranged(s.get(measure)) for s in (system, lead, evaluation.oracle.scores)]
            gain = system.gain_over(lead, measure) if measure in _AGAINST_REFERENCE else None
            rows.append([label, *cells, _ranged(gain, "+")])
    return _framed(evaluation, rows)


def comparison_table(evaluation: Evaluation) -> str:
    """A system to a row, each measured against the first."""
    standings = _standings(evaluation)
    first = standings[0]
    shown = {key: label for key, label in _COMPARED.items() if key in evaluation.lead.scores}
    rows = [["", "ROUGE-1", f"against {_label(first.name)}", *shown.values()]]
    for standing in standings:
        scores = standing.scores
        gain = None if standing is first else scores.gain_over(first.scores, "rouge1")
        cells = [_number(scores[key].value) if key in scores else "" for key in shown]
        rows.append([_label(standing.name), _ranged(scores["rouge1"]), _ranged(gain, "+"), *cells])
    return _framed(evaluation, rows)


def gain_table(lead: Bootstrap, before: Bootstrap, after: Bootstrap) -> str:
    rows = [["", "lead", "shipped", "trained", f"gain [{CONFIDENCE}% interval]"]]
    for measure in after:
        cells = [_number(scores[measure].value) for scores in (lead, before, after)]
        rows.append([_MEASURES[measure], *cells, _ranged(after.gain_over(before, measure), "+")])
    return _aligned(rows)


def evaluation_json(evaluation: Evaluation) -> str:
    system, lead, oracle = evaluation.systems[0], evaluation.lead, evaluation.oracle
    baselines = {"lead": _fields(lead), "oracle": _fields(oracle)}
    return _json(evaluation, _fields(system) | {"gain_over_lead": _gains(system, lead)} | baselines)


def comparison_json(evaluation: Evaluation) -> str:
    standings = _standings(evaluation)
    systems = [
        {
            "name": standing.name,
            **_fields(standing),
            "gain_over_first": _gains(standing, standings[0]),
        }
        for standing in standings
    ]
    return _json(evaluation, {"systems": systems})


def plot(evaluation: Evaluation, path: Path) -> None:
    """ROUGE-1 against speed. The oracle has no speed, so it is a line."""
    from matplotlib.figure import Figure  # slow to import
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    timed = [standing for standing in _standings(evaluation) if SPEED in standing.scores]
    for index, standing in enumerate(timed):
        value, low, high = standing.scores["rouge1"]
        axes.errorbar(
            standing.scores[SPEED].value,
            value,
            yerr=[[max(value - low, 0)], [max(high - value, 0)]],
            fmt="os^Dv<>P"[index % 8],
            capsize=3,
            label=" " + _label(standing.name).replace("$", r"\$"),  # "_name" would be hidden
        )
    axes.axhline(evaluation.oracle.scores["rouge1"].value, c="grey", ls="--", label=" oracle")
    axes.set(xscale="log", xlabel=_MEASURES[SPEED], ylabel=f"ROUGE-1, with {CONFIDENCE}% interval")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    title = f"{_label(evaluation.corpus)}, {plural(evaluation.documents, 'document')}"
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    figure.savefig(path)


def _standings(evaluation: Evaluation) -> list[Standing]:
    has_lead = any(system.name == evaluation.lead.name for system in evaluation.systems)
    return [*evaluation.systems, *[evaluation.lead] * (not has_lead), evaluation.oracle]


def _label(name: str) -> str:
    name = one_line(clean(name))
    return name if len(name) <= 48 else f"{name[:16]}...{name[-29:]}"


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign}z.{2 if 0 < value < 0.995 and not sign else 1}f}"


def _ranged(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = (_number(number, sign) for number in estimate)
    return value if low == high else f"{value} [{low}, {high}]"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _framed(evaluation: Evaluation, rows: Sequence[Sequence[str]]) -> str:
    lines = [
        f"{_label(evaluation.corpus)}: {plural(evaluation.documents, 'document')}, "
        f"with references of {evaluation.reference_words:.0f} words on average",
        "",
        _aligned(rows),
        *_footnotes(evaluation),
    ]
    return "\n".join(lines) + "\n"


def _footnotes(evaluation: Evaluation) -> Iterable[str]:
    yield f"Brackets give {CONFIDENCE}% bootstrap intervals."
    if evaluation.documents < FEW_DOCUMENTS:
        yield f"With fewer than {FEW_DOCUMENTS} documents they are too narrow to rely on."
    if evaluation.bertscore:
        yield f"BERTScore is from {evaluation.bertscore}."
    for system in evaluation.systems:
        if system.failed:
            yield f"{_label(system.name)} failed on {system.failed:,}, which score zero."


def _fields(standing: Standing) -> dict[str, Any]:
    known = {key: standing.scores[key] for key in _MEASURES if key in standing.scores}
    fields: dict[str, Any] = dict.fromkeys(_MEASURES)
    fields |= {key: round(estimate.value, 2) for key, estimate in known.items()}
    fields["intervals"] = {key: _interval(estimate) for key, estimate in known.items()}
    if run := standing.run:
        options = run.recipe.options.model_dump(mode="json", exclude_none=True)
        fields |= {"failed": standing.failed, "run": run.id, "options": options}
    return fields


def _gains(standing: Standing, over: Standing) -> dict[str, Any]:
    measures = (key for key in _AGAINST_REFERENCE if key in standing.scores)
    gains = {key: standing.scores.gain_over(over.scores, key) for key in measures}
    return {k: {"value": round(e.value, 2), "interval": _interval(e)} for k, e in gains.items()}


def _interval(estimate: Estimate) -> list[float]:
    return [round(estimate.low, 2), round(estimate.high, 2)]


def _json(evaluation: Evaluation, fields: dict[str, Any]) -> str:
    facts = {
        "corpus": evaluation.corpus,
        "documents": evaluation.documents,
        "left_out": evaluation.left_out,
        "reference_words": round(evaluation.reference_words, 2),
        "bertscore_model": evaluation.bertscore,
    }
    return json.dumps(facts | fields, allow_nan=False) + "\n"
