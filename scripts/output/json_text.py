"""JSON text in pieces, so that a long list of results is never held whole."""

import json
from collections.abc import Iterator
from typing import Any

_encode = json.JSONEncoder(allow_nan=False, default=lambda value: value.tolist()).encode


def json_pieces(document: dict[str, Any]) -> Iterator[str]:
    """One line of strict JSON. numpy values become plain ones, and an iterator becomes a list."""
    pending = "{"  # Held back, so that a value which fails leaves no half of a short document.
    for place, (key, value) in enumerate(document.items()):
        pending += f"{', ' * bool(place)}{_encode(key)}: "
        if isinstance(value, Iterator):
            pending += "["
            for index, item in enumerate(value):
                yield pending + ", " * bool(index) + _encode(item)
                pending = ""
            pending += "]"
        else:
            pending += _encode(value)
    yield pending + "}\n"
