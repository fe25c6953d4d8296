"""``pllonn match``"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from pllonn.errors import InputError
from pllonn.files.signals import Layout, is_table, read_signal
from pllonn.files.signals.tables import SignalSheet
from pllonn.files.signals.templates import LAYOUTS, Waveforms, read_templates
from pllonn.files.table_output import markdown_table, write_csv
from pllonn.orthogonal.matching import THRESHOLD, Match, Template, find_matches
from pllonn.orthogonal.program import FilterEngine
from pllonn.scripts.options import given_header, header_option, json_option
from pllonn.scripts.options.filters import columns_option, filter_engine_options
from pllonn.scripts.options.paths import OUTPUT
from pllonn.scripts.output import print_json, progress_bar

FILE = click.Path(dir_okay=False, path_type=Path)
FIELDS = ("template", "channel", "sample", "time", "score")


@click.command("match")
@click.argument("signal", type=FILE)
@click.argument("templates", nargs=-1, required=True, type=FILE)
@click.option("--threshold", default=THRESHOLD, show_default=True, help="Least score of a match.")
@click.option(
    "--centre/--no-centre",
    default=True,
    help="Ignore each window's offset, or score the plain cosine.  [default: centre]",
)
@click.option("--layout", type=click.Choice(LAYOUTS), help="How templates lie in their files.")
@columns_option
@header_option
@click.option("-o", "--output", type=OUTPUT, help="Write the matches to this CSV file.")
@filter_engine_options
@json_option
def command(
    signal: Path,
    templates: tuple[Path, ...],
    threshold: float,
    centre: bool,
    layout: str | None,
    columns: list[str],
    output: Path | None,
    engine: FilterEngine,
    as_json: bool,
) -> None:
    """Find stored templates in a signal, with memory modules of PLLs.

    SIGNAL is a CSV or sound file, and every channel of it is searched. TEMPLATES are sound files,
    or CSV files with a template in each row or in each named column. Samples are counted from 1.
    """
    if output and output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the output's name must end in .csv")
    headers = _headers([signal, *templates], given_header())
    given, pieces = read_signal(signal, columns, headers[signal])
    waveforms = read_templates({path: headers[path] for path in templates}, layout, given.rate)
    stored = _store(waveforms, centre, engine)
    with progress_bar(1, "Searching") as progress:
        matches = find_matches(pieces, stored, threshold, frames=given.frames, progress=progress)

    rows = list(_rows(matches, given))
    if output:
        write_csv(output, FIELDS, rows)
    lengths = {name: template.length for name, template in stored.items()}
    if as_json:
        found = [dict(zip(FIELDS, row, strict=True)) for row in rows]
        print_json({"templates": lengths, "threshold": threshold, "matches": found})
        return
    if rows and not output:
        shown = [i for i in range(len(FIELDS)) if rows[0][i] is not None]
        click.echo(
            markdown_table([FIELDS[i] for i in shown], ([r[i] for i in shown] for r in rows))
        )
    counts = Counter(match.template for match in matches)
    for name, length in lengths.items():
        click.echo(
            f"{name} ({length} samples): {counts[name]} found with a score of {threshold} or more"
        )


def _headers(paths: list[Path], header: bool | None) -> dict[Path, bool | None]:
    """An answer about one file's first row must not cost another file its first sample."""
    tables = [path for path in paths if header is not None and path.is_file() and is_table(path)]
    doubtful = [path for path in tables if SignalSheet(path, None).may_be_numbered] or tables
    return {path: header if path in doubtful or path not in tables else None for path in paths}


def _store(waveforms: Waveforms, centre: bool, engine: FilterEngine) -> dict[str, Template]:
    stored = {}
    for name, samples in waveforms.items():
        try:
            stored[name] = Template(samples, centre=centre, engine=engine)
        except InputError as error:
            raise InputError(f"template {name!r}: {error}") from error
    return stored


def _rows(matches: list[Match], layout: Layout) -> Iterator[tuple[object, ...]]:
    for match in matches:
        label = None if layout.time is None else match.labels[layout.time]
        time = match.start / layout.rate if layout.rate else label
        yield (
            match.template,
            layout.name(match.channel),
            match.start + 1,
            time,
            round(match.score, 4),
        )
