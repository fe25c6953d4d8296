"""``pllonn filter``"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from pllonn.errors import InputError
from pllonn.files.signals import FORGOTTEN, Layout, Piece, is_sound, read_signal, write_signal
from pllonn.orthogonal.algebra import default_weights
from pllonn.orthogonal.filtering import OrthogonalFilter, filter_size
from pllonn.orthogonal.program import FilterEngine
from pllonn.orthogonal.recordings import Recording, filtered_layout
from pllonn.scripts.options import given_header, header_option, json_option
from pllonn.scripts.options.filters import columns_option, filter_engine_options
from pllonn.scripts.options.paths import OUTPUT
from pllonn.scripts.output import print_json, progress_bar, show_notes


def _parse_weights(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.strip("[]() ").replace("−", "-").replace(",", " ").split()))
    except ValueError:
        raise InputError(f"weights must be numbers such as 3,1,1,1, not {text!r}") from None


@click.command("filter")
@click.argument("source", metavar="IN", type=click.Path(dir_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=OUTPUT, help="The .wav or .csv file to write.")
@click.option(
    "--weights", metavar="W0,W1,...", help="2, 4 or 8 to 11 weights.  [default: 3,1,1...]"
)
@click.option("--inverse", is_flag=True, help="Undo the filter that has these weights.")
@columns_option
@header_option
@click.option("--window", type=int, help="Ticks averaged for each frame; twice gives 6 dB more.")
@click.option("--rate", type=click.IntRange(1, 2**24), help="Sample rate of a WAV made from a CSV.")
@filter_engine_options
@json_option
def command(
    source: Path,
    output: Path,
    weights: str | None,
    inverse: bool,
    columns: list[str],
    window: int | None,
    rate: int | None,
    engine: FilterEngine,
    as_json: bool,
) -> None:
    """Pass a recording through an orthogonal filter of PLLs.

    IN is a sound file, or a table or array with a column for each channel. Each frame d becomes
    y = (w0 I - W)⁻¹ d. Silent channels are added up to a power of two; --inverse removes them.
    """
    given, pieces = read_signal(source, columns, given_header())
    if rate and given.rate not in (None, rate):
        raise InputError(f"{source}: is at {given.rate} Hz, and --rate does not resample")
    if weights is not None:
        chosen = _parse_weights(weights)
    elif inverse and given.passes[-1:] == (FORGOTTEN,):
        raise InputError(f"{source}: no longer says which filter came before; give its --weights")
    elif inverse and given.weights:
        chosen = given.weights
    else:
        chosen = tuple(default_weights(filter_size(given.channels)).tolist())
    plls = OrthogonalFilter(chosen, inverse=inverse, engine=engine, window=window)
    layout = replace(filtered_layout(given, plls, inverse=inverse), rate=given.rate or rate)

    recording = Recording(plls, given, layout, one_precision=is_sound(output))
    assumed = inverse and weights is None and not given.weights

    def checked(filtered: Iterator[Piece]) -> Iterator[Piece]:
        yield from filtered
        if assumed and not recording.padding_is_silent:
            raise InputError(
                f"{source}: the default weights do not silence its padding; "
                "give the --weights that made it"
            )

    with progress_bar(1, "Filtering") as progress:
        write_signal(output, layout, checked(recording.filtered(pieces, progress)))
    if assumed:
        show_notes([f"{source} does not say which weights made it, so the default ones are undone"])
    show_notes(_notes(given, layout, recording))
    stage = plls.tuning.stage
    ticks = round((stage.settle + stage.window) * recording.runs / recording.frames)
    worst, worst_snr = recording.worst_channel or (None, None)
    if as_json:
        print_json(
            {
                "output": str(output),
                "frames": recording.frames,
                "channels": layout.channels,
                "padding": layout.padding,
                "weights": chosen,
                "inverse": inverse,
                "ticks_per_frame": ticks,
                "snr_db": recording.snr_db,
                "worst_channel": worst,
                "worst_channel_snr_db": worst_snr,
            }
        )
    else:
        snr = "no error" if recording.snr_db is None else f"{recording.snr_db:.1f} dB SNR"
        click.echo(
            f"Wrote {output}: {recording.frames:,} × {layout.channels} samples, locked throughout, "
            f"{ticks:,} ticks a frame, {snr} against the exact product."
        )
        if worst_snr is not None and given.channels > 1:
            click.echo(f"The input that comes through worst is {worst}, at {worst_snr:.1f} dB.")


def _notes(given: Layout, written: Layout, recording: Recording) -> list[str]:
    notes = []
    if given.labels:
        headings = ", ".join(heading or "(no heading)" for heading in given.labels)
        notes.append(f"taken as times or text, and not filtered: {headings}")
    if written.channels > given.channels:
        notes.append(f"silence pads the channels from {given.channels} to {written.channels}")
    if not recording.padding_is_silent:
        notes.append(
            "the padding did not come back silent: the file was edited, or filtered with other "
            "weights"
        )
    return notes
