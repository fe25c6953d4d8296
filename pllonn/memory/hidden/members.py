"""The parts of a network file that describe hidden neurons, and a classifier's examples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.memory.classify.examples import Examples
from pllonn.patterns import as_spins
from pllonn.program.hidden import Hidden


def hidden_members(
    hidden: Hidden | None, examples: Examples | None
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Keys for the header, and arrays. A network of pixels alone has none."""
    if hidden is None:
        return {}, {}
    arrays: dict[str, NDArray] = {"hidden_starts": hidden.starts}
    if hidden.codewords is not None:
        arrays["codewords"] = hidden.codewords
    if examples:
        arrays["examples"] = np.packbits(examples.spins > 0, axis=1)
        arrays["example_labels"] = examples.labels
    return {"biases": hidden.biases, "release": hidden.release}, arrays


def read_hidden(
    header: dict[str, Any], arrays: dict[str, NDArray], pixels: int
) -> tuple[Hidden | None, Examples | None]:
    # Version 1 let users keep their own arrays in the file, under any name.
    if header["version"] == 1 or "hidden_starts" not in arrays:
        return None, None
    codewords = as_spins(arrays["codewords"]) if "codewords" in arrays else None
    starts = as_spins(arrays["hidden_starts"])
    hidden = Hidden(starts, int(header["biases"]), header["release"], codewords)
    if "examples" not in arrays:
        return hidden, None
    spins = as_spins(np.unpackbits(arrays["examples"], axis=1)[:, :pixels])
    return hidden, Examples(spins, arrays["example_labels"])
