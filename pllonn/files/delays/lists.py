"""Edge lists whose rows are wires: two nodes, and a weight, a delay or both."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pllonn.design import MAX_NEURONS
from pllonn.errors import InputError
from pllonn.files.delays.sheets import DelaySheet
from pllonn.files.delays.units import in_degrees
from pllonn.files.edges import from_edges, name_numbers, neuron_places
from pllonn.files.graphs.columns import weight_column, wire_columns
from pllonn.files.graphs.lists import Contents, read_edges
from pllonn.types import Floats
from pllonn.wire_delays import WireDelays

_DELAY = re.compile(r"(?i)delay|latency|(?<![a-z])lag(?![a-z])")
_HEADINGS = "head the columns source, target, weight and delay"


def read_wires(
    sheet: DelaySheet, header: bool | None, frequency: float | None, *, weighted: bool
) -> tuple[Contents, Floats | None]:
    """The edges of a sheet whose form has been found, and any delays, in degrees.

    A lone column of numbers that has no known name holds weights if ``weighted``, or else delays.
    """
    sheet.refuse_numbered()
    form = sheet.form
    names = form.names if form.names and (form.start or wire_columns(form.names)) else ()
    nodes, weight, delay, notes = _columns(sheet, names, weighted)
    sheet.units.clear()  # Those of titles.
    texts = [k for k in form.text if k not in nodes]
    edges = read_edges(sheet, header, (*nodes, *weight, *delay), texts)
    edges = replace(edges, notes=notes + edges.notes)
    if not weight:
        edges.entries.data[:] = 1
    if not delay or sheet.attributes == set():
        return edges, None
    assert edges.rows
    if len(attributes := sorted(sheet.attributes or ())) > 1:
        raise InputError(f"{sheet.path}: has several delays, {', '.join(attributes)}; keep one")
    unit = sheet.unit(delay, dict(zip(texts, edges.rows.texts, strict=True)), attributes)
    return edges, in_degrees(edges.rows.numbers[:, -1] * 1.0, unit, frequency, str(sheet.path))


def _columns(
    sheet: DelaySheet, names: Sequence[str], weighted: bool
) -> tuple[Sequence[int], list[int], list[int], tuple[str, ...]]:
    """Those of the nodes, of any weight and of any delay, and notes on the rest."""
    form, line = sheet.form, sheet.head[sheet.form.start][0]
    others = [k for k in range(form.width) if k not in form.index]
    nodes = wire_columns(names) or others[:2]
    weight = [k for k in [weight_column(names)] if k is not None]
    delay = [k for k, name in enumerate(names) if _DELAY.search(name) and k in form.numeric]
    delay = delay or [k for k, name in enumerate(names) if _DELAY.search(name)]
    if len(delay) > 1:
        raise InputError(f"{sheet.path}: has {len(delay)} columns of delays; keep one")
    spare = [k for k in others if k > max(nodes) and k not in (*weight, *delay)]
    if names:
        spare = [k for k in spare if k in form.numeric]
    elif len(others) > 4:
        raise sheet.error(line, f"{len(others)} values; {_HEADINGS}")
    elif len(spare) == 2:
        return nodes, spare[:1], spare[1:], ()
    wanted, what = (weight, "weight") if weighted else (delay, "delay")
    if not wanted and len(spare) == 1:
        wanted += spare
        notes = [f"the column {names[spare[0]]!r} was taken as the {what}"] if names else []
    elif not wanted and not weighted and weight:
        notes = [f"the column {names[weight[0]]!r} was taken as the delay"]
        weight, delay = [], weight
    else:
        notes = [f"the column {names[k]!r} was not used" for k in spare]
    if len({*nodes, *weight, *delay}) < 2 + len(weight) + len(delay):
        raise sheet.error(line, f"its rows are not two nodes and their wire; {_HEADINGS}")
    return nodes, weight, delay, tuple(notes)


def read_delay_list(sheet: DelaySheet, header: bool | None, frequency: float | None) -> WireDelays:
    """Delays for a network that is not yet known, so the list's own numbers are kept."""
    edges, degrees = read_wires(sheet, header, frequency, weighted=False)
    if degrees is None:
        raise InputError(f"{sheet.path}: lists wires, but has no column of delays")
    places, grid = neuron_places(edges.labels)
    if grid is None:
        numbers = name_numbers(edges.labels)
        if numbers is None or numbers.shape[1] > 1 or numbers.max() > MAX_NEURONS:
            raise InputError(
                f"{sheet.path}: its nodes must number the neurons, as 7 or n7 does; for other "
                "names, put the delays in the edge list that `train --weights` reads"
            )
        places = numbers[:, 0]
    ends, nodes = places[np.array(edges.entries.coords)], range(max(2, places.max() + 1))
    try:
        wires = from_edges(nodes, ends, np.ones(len(degrees)), degrees, directed=True).delay
    except InputError as error:
        raise InputError(f"{sheet.path}: {error}") from None
    assert wires
    return replace(wires, listed=True, notes=edges.notes)
