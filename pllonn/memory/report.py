"""Evaluations as JSON, CSV and Markdown."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pllonn.atomic import replacing
from pllonn.files.table_output import markdown_table, write_csv
from pllonn.memory.evaluation import Evaluation, Score

Record = dict[str, Any]

FILE_NAMES = (
    "evaluation.md",
    "evaluation.csv",
    "evaluation-classes.csv",
    "evaluation-confusions.csv",
)
SHOWN_CONFUSIONS = 8
_MEMORY_TITLES = "Exact recall, %", "Hopfield, %", "Nearest pattern, %"
_CLASS_TITLES = "Accuracy, %", "Nearest neighbour, %", "Linear, %"


def configuration(evaluation: Evaluation, engine: str) -> Record:
    """All that is needed, with the network file, to repeat an evaluation."""
    network, runs = evaluation.network, evaluation.recalls.runs
    settings = {name: _plain(value) for name, value in vars(runs.settings).items()}
    del settings["anneal"], settings["feedback"], settings["_copied"]
    return {
        "pllonn": version("pllonn"),
        "engine": engine,
        "neurons": network.neurons,
        "hidden": network.neurons - network.pixels,
        "patterns": len(network.names),
        "rule": network.rule,
        "weight_bits": network.weight_bits,
        **{name: asdict(runs.design)[name] for name in ("build", "array", "lag")},
        **settings,
        "correction": runs.settings.correction_used,
    }


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(f"{item:g}" for item in value)
    return value if value is None or isinstance(value, int | float) else str(value)


def _scored(score: Score, prefix: str = "") -> Record:
    keys = (f"{prefix}accuracy{suffix}" for suffix in ("", "_low", "_high"))
    return dict(zip(keys, (score.accuracy, *score.interval), strict=True))


def summary(evaluation: Evaluation) -> Record:
    """One flat row of figures. Intervals are at 95 %."""
    settling = (None if math.isnan(value) else value for value in evaluation.settling)
    clocks = evaluation.recalls.runs.clocks
    return {
        "flip": evaluation.flip,
        **evaluation.score.counts(),
        **_scored(evaluation.score),
        **evaluation.failures(),
        **dict(zip(("settling", "settling_low", "settling_high"), settling, strict=True)),
        "clocks": None if clocks is None else float(np.median(clocks)),
        **{
            key: value
            for name, score in evaluation.baselines.items()
            for key, value in _scored(score, f"{name}_").items()
        },
        "hide": evaluation.hide,
        "right_at_end": evaluation.score.right,
    }


def by_class(evaluation: Evaluation) -> list[Record]:
    rows = []
    for index in np.unique(evaluation.truths):
        among = evaluation.truths == index
        score = Score.of(evaluation.correct[among])
        figures = score.counts() | _scored(score) | evaluation.failures(among)
        rows.append({"class": evaluation.classes[index], **figures})
    return rows


def as_document(evaluations: Sequence[Evaluation], engine: str) -> Record:
    """The figures of a single test stand at the top level too."""
    results = [
        summary(evaluation)
        | {
            "classes": by_class(evaluation),
            "confusions": [
                {"class": truth, "recalled": answer, "count": count}
                for truth, answer, count in evaluation.confusions()
            ],
        }
        | ({"confusion_matrix": _matrix(evaluation)} if evaluation.network.classifies else {})
        for evaluation in evaluations
    ]
    setup = configuration(evaluations[0], engine)
    headline = summary(evaluations[0]) if len(results) == 1 else {}
    named = {key: setup[key] for key in ("engine", "correction", "seed")}
    return headline | named | {"results": results, "configuration": setup}


def _matrix(evaluation: Evaluation) -> Record:
    return {
        "classes": evaluation.classes,
        "answers": (*evaluation.network.names, None),
        "counts": evaluation.confusion_matrix().tolist(),
    }


def as_markdown(evaluations: Sequence[Evaluation], engine: str) -> str:
    right, *baselines = _CLASS_TITLES if evaluations[0].network.classifies else _MEMORY_TITLES
    header = ["Probes", "Trials", right, "Wrong", "Spurious", "Unlocked", "Periods to lock"]
    header += baselines
    rows = [
        [
            _label(each),
            each.score.trials,
            each.score,
            *each.failures().values(),
            "{:.2f} ({:.2f}-{:.2f})".format(*each.settling).replace("nan (nan-nan)", "none"),
            *each.baselines.values(),
        ]
        for each in evaluations
    ]
    parts = [markdown_table(header, rows), "Periods are medians. Brackets hold 95 % intervals."]
    parts += [
        f"{_label(each).capitalize()}: the phases spelt the right answer at the end of "
        f"{score.right} trials, of which {score.right - score.correct} were unlocked."
        for each in evaluations
        if (score := each.score).right > score.correct
    ]
    confusions = [
        (_label(each), *pair)
        for each in evaluations
        for pair in each.confusions()[:SHOWN_CONFUSIONS]
    ]
    if confusions:
        table = markdown_table(["Probes", "Class", "Recalled as", "Count"], confusions)
        parts += ["Commonest confusions:", table]
    setup = configuration(evaluations[0], engine).items()
    listed = (f"{key.replace('_', ' ')} {value}" for key, value in setup if value is not None)
    return "\n\n".join([*parts, f"Configuration: {', '.join(listed)}."]) + "\n"


def _label(evaluation: Evaluation) -> str:
    flip, hide = evaluation.flip, evaluation.hide
    probes = "test set" if flip is None else f"{100 * flip:g} % flipped"
    if hide is None:
        return probes
    return f"{probes}, " * (flip != 0) + f"{100 * hide:g} % unknown"


def write_report(folder: Path, evaluations: Sequence[Evaluation], engine: str) -> None:
    """Write the files of ``FILE_NAMES``."""
    markdown, summaries, classes, confusions = (folder / name for name in FILE_NAMES)
    with replacing(markdown) as scratch:
        scratch.write_text(as_markdown(evaluations, engine), encoding="utf-8")
    tables = {
        summaries: [summary(each) | configuration(each, engine) for each in evaluations],
        classes: [
            {"flip": each.flip} | row | {"hide": each.hide}
            for each in evaluations
            for row in by_class(each)
        ],
    }
    for path, records in tables.items():
        write_csv(path, list(records[0]), (record.values() for record in records))
    rows = ((each.flip, *pair, each.hide) for each in evaluations for pair in each.confusions())
    write_csv(confusions, ["flip", "class", "recalled", "count", "hide"], rows)
