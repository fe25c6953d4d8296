"""The structs that pass between a core and its neurons."""

from collections.abc import Mapping
from typing import Any

from amaranth.hdl import Shape, Value
from amaranth.lib import data

from pllonn.design import Design
from pllonn.registers import Mode, core_registers
from pllonn.state import Field, oscillator_fields, oscillator_trims

# Registers that every neuron reads as they are.
SHARED_REGISTERS = ("start_phase", "nominal", "kp", "ki", "match", "jitter")
MODE = data.StructLayout({str(flag.name).lower(): 1 for flag in Mode})


def anneals(mode: Any) -> Value:
    """Whether runs in this ``MODE`` are scored and may restart."""
    return mode.anneal | mode.phase_domain


def struct(fields: Mapping[str, Field]) -> data.StructLayout:
    return data.StructLayout(
        {name: Shape(f.size, f.signed and not f.length) for name, f in fields.items()}
    )


def state_layout(design: Design) -> data.StructLayout:
    return struct(oscillator_fields(design))


def trim_layout(design: Design) -> data.StructLayout:
    return struct(oscillator_trims(design))


def wire_registers(design: Design) -> tuple[str, ...]:
    """More registers that every neuron reads, where wires have delays."""
    return ("wire_mode", "quiet_ticks") if design.delays_wires else ()


def controls_layout(design: Design) -> data.StructLayout:
    """What all neurons are told. Each field holds for a whole tick."""
    registers = core_registers(design)
    return data.StructLayout(
        {name: registers[name].bits for name in (*SHARED_REGISTERS, *wire_registers(design))}
        | {
            "mode": MODE,
            # Take the initial state instead of stepping.
            "initialise": 1,
            # Empty the tap when initialising; when stepping, time an edge through it.
            "calibrate": 1,
            "leak": 1,
            "fast_clock": 1,
            # Step the noise generator; draw new dither of this peak size from it.
            "stir": 1,
            "draw": 1,
            "amplitude": design.level_bits,
        }
    )
