"""A second C header, with the weights of the network that a core was exported with."""

from string import Template

import numpy as np

from pllonn.boards.export.c_control import trim_statements
from pllonn.boards.export.c_text import named, numbers
from pllonn.program import Program
from pllonn.program.wiring import wire_list

# In a core whose wires have delays, an upload replaces these.
TRIMS_OF_WIRES = ("delay", "feedback")

_HEADER = Template("""\
#ifndef ONN_NETWORK_H
#define ONN_NETWORK_H

#include "${header}"

#if ONN_ACTIVE != ${active}u
#error "these weights are from another export"
#endif

/* The network, as onn_upload takes it. */
${arrays}
/* Load the network that the core was exported with, after something else has replaced it. */
static inline int onn_upload_network(uintptr_t base)
{
${tables}    int error = onn_upload(base, ${arguments});
${trims}${wire_mode}    return error;
}

#endif
""")


def c_network(program: Program, name: str) -> str:
    design, weights, active = program.design, program.weights, program.registers["active"]
    arrays: dict[str, tuple[str, np.ndarray]]
    if not design.wired:
        arrays = {
            "weights": (
                "int16_t",
                weights if isinstance(weights, np.ndarray) else weights.toarray(),
            )
        }
    else:
        wires = wire_list(weights)
        arrays = {
            "first": ("uint32_t", wires.indptr),
            "sources": ("uint16_t", wires.indices),
            "weights": ("int16_t", wires.data),
        }
    arguments, trims, wire_mode = [f"onn_{array}" for array in arrays], {}, ""
    if design.delays_wires:
        if program.wire_delays is not None:
            arrays["delays"] = "uint16_t", program.wire_delays
        arguments.append("onn_delays" if "delays" in arrays else "0")
        trims = {trim: rows[0] for trim, rows in program.trims.items() if trim in TRIMS_OF_WIRES}
        value = int(program.registers["wire_mode"])
        wire_mode = f"    if (!error)\n        ONN_WRITE(base, ONN_REG_WIRE_MODE, {value}u);\n"
    text = _HEADER.safe_substitute(
        trim_statements(trims),
        active=active,
        arrays="".join(
            f"static const {kind} onn_{array}[{max(1, values.size)}] = "
            f"{numbers(values.astype(np.int64))};\n"
            for array, (kind, values) in arrays.items()
        ),
        arguments=", ".join(arguments),
        wire_mode=wire_mode,
    )
    # The file's name may itself begin with "onn_", so it goes in last.
    return Template(named(text, name)).substitute(header=f"{name}.h")
