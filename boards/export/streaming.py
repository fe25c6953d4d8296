"""Which cores may be exported with a stream, and what their manual says of it."""

from pllonn.boards.cores import Blueprint
from pllonn.errors import InputError
from pllonn.hdl.core import Core
from pllonn.hdl.stream import require_streamable
from pllonn.program.hidden import Hidden
from pllonn.registers import Mode
from pllonn.settings import Settings

STREAM_MANUAL = """
## The streams

A probe on `s_axis`, and its answer on `m_axis`, is as many 32-bit words as hold `active` bits, laid
out as in `probe`. Answers come in order, each in the polarity nearer its probe. An answer's last
word has TLAST if its probe's did. On all its words, TUSER bit 0 is the lock flag, and bit 1 says
that TLAST cut the probe short, in which case the missing words were taken as 0.

Each probe is run with the registers as they stand, so set them before you upload the weights:
TREADY is low until `LOADED`. These runs raise no interrupt. You may read registers at any time, but
stop sending, and take the last answer, before you write any.
"""


def core_for_stream(core: Blueprint, settings: Settings, hidden: Hidden | None) -> Core:
    """The core with its side port. Refuses one whose runs need more than a probe and a START."""
    require_streamable(core.design)
    preload = core.preload
    if core.trials:
        raise InputError("a core may have a stream or the trial block, but not both")
    if hidden:
        raise InputError(
            "a stream cannot start, hold and read hidden neurons: export without it and use the "
            "C header, or train without hidden neurons"
        )
    if preload.anneals if preload else settings.anneal:
        raise InputError("a stream carries probes to recall, and these settings anneal")
    if preload and preload.held is not None and not preload.held.all():
        raise InputError(
            "a stream carries whole probes, but the preloaded one has unknown or held pixels"
        )
    if preload and Mode.OWN_PHASES in preload.mode:
        raise InputError("a stream carries probes, but the preloaded run starts from given phases")
    if not preload and settings.correction_used == "stored":
        raise InputError("a stream with the stored correction needs its network preloaded")
    return Core(core.design, preload=preload, pace=core.pace, side_port=True, **core.slots)
