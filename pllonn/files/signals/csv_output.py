"""Writing a signal as CSV, with a record of its filters, and reading that record back."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from pllonn.atomic import replacing
from pllonn.files.signals import NUMBER, Layout, Pass, Piece, known_passes
from pllonn.files.table_output import as_text
from pllonn.files.tables.sheets import Sheet
from pllonn.orthogonal.algebra import channel_count, default_weights
from pllonn.types import FilePath

RECORD = re.compile(rf" ?\[weights((?: {NUMBER})+) padding (\d\d?)\]")
_PADDING = re.compile(r"padding \d+")


def recorded_passes(sheet: Sheet, names: Sequence[str], *, all_channels: bool) -> tuple[Pass, ...]:
    """The filters that a table records, as they bear on the channels of these ``names``."""
    record = RECORD.findall("".join([*(sheet.form.names or ()), sheet.comments.get(1, "")]))
    weights = [tuple(map(float, text.split())) for text, _ in record]
    passes = [Pass(int(padding), each) for (_, padding), each in zip(record, weights, strict=True)]
    padding = len(list(takewhile(_PADDING.fullmatch, reversed(names[1:])))) * all_channels
    if passes and all_channels:
        return (*passes[:-1], Pass(padding, weights[-1]))
    return (Pass(padding, weights[-1] if weights else None),) if padding or weights else ()


def _record(passes: tuple[Pass, ...]) -> str:
    """The default weights go without saying."""
    made = [(each.weights or (), each.padding) for each in known_passes(passes)]
    if all(weights == tuple(default_weights(channel_count(len(weights)))) for weights, _ in made):
        return ""
    return "".join(
        f" [weights {' '.join(str(w).removesuffix('.0') for w in weights)} padding {padding}]"
        for weights, padding in made
    )


def write_signal_table(path: FilePath, layout: Layout, pieces: Iterable[Piece]) -> None:
    """Labels come first. Padding is recorded in the header, so a padded signal always has one.

    The weights follow the last heading, where they outlast a spreadsheet, or stand in a comment.
    """
    header, record = None, _record(layout.passes)
    if layout.names or layout.padding:
        given = [layout.name(channel) for channel in range(layout.channels - layout.padding)]
        header = list(layout.labels)
        # What was padding in the input has become a channel like any other.
        header += [f"{name} filtered" if _PADDING.fullmatch(name) else name for name in given]
        header += [f"padding {number + 1}" for number in range(layout.padding)]
        header[-1] += record
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if header:
            writer.writerow(map(as_text, header))
        elif record:
            file.write(f"#{record}\n")
        for piece in pieces:
            # Samples need no guard against formulas, which would take longer than filtering them.
            form = ",".join(["%r" if piece.wide else "%.7g"] * layout.channels)
            lines = (form % tuple(frame) for frame in piece.samples.tolist())
            if piece.labels:
                rows = zip(piece.labels, lines, strict=True)
                writer.writerows([*map(as_text, labels), *line.split(",")] for labels, line in rows)
            else:
                file.writelines(f"{line}\n" for line in lines)
