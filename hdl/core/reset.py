"""What a network core's settings are after reset. The register tables show the same values."""

from pllonn.design import SCORING, SQUARE_WAVE, Block, Design
from pllonn.hdl.synapses import array_kind
from pllonn.program import Program, registers_for
from pllonn.settings import Settings


def reset_values(design: Design, preload: Program | None, pace: int) -> dict[str, int]:
    """The read-write registers of ``Core`` with these arguments. Any that is not named is 0."""
    if design.outside:
        pace = pace or array_kind(design).slowest_tick()
    return _settings(design, preload) | {"pace": pace}


def _settings(design: Design, preload: Program | None) -> dict[str, int]:
    if preload:
        seeded = design.has(Block.JITTER | SCORING)
        return preload.registers | {"seed": int(preload.seeds[0]) if seeded else 0}
    if not design.has(SQUARE_WAVE):
        return {"active": design.neurons}
    detector = "multiplier" if design.has(Block.MULTIPLIER) else "slip-free"
    return registers_for(Settings.preset(detector=detector), design)
