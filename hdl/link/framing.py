"""Flags, escapes and the CRC of ``pllonn.frames``, in gateware."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.crc import Processor
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from pllonn.frames import ESCAPE, ESCAPED_BIT, FLAG, WORD_BYTES
from pllonn.hdl.link.uart import BYTES, UNSTALLED_BYTES


def _serial_crc(m: Module, octet: Value, *, take: Value) -> Processor:
    """A CRC that reads ``octet`` over the 8 cycles after ``take``: a third of a bytewise one."""
    m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=1).create()
    bit = Signal(3)
    m.d.comb += crc.data.eq(octet.bit_select(bit, 1))
    m.d.sync += [bit.eq(bit + crc.valid), crc.valid.eq(take | crc.valid & ~bit.all())]
    return crc


class FrameReceiver(wiring.Component):
    """Undo the escapes and check the CRC. Bytes must come at least 12 cycles apart.

    Members
    -------
    i : In(stream(8, always_ready=True))
    o : Out(stream(8, always_ready=True))
        The bytes between flags, the CRC's among them, a cycle later.
    flag : Out(1)
        High for one cycle after each flag.
    sound : Out(1)
        With ``flag``: the bytes since the flag before end in their CRC.
    """

    i: stream.Interface
    o: stream.Interface
    flag: Signal
    sound: Signal

    def __init__(self) -> None:
        super().__init__(
            {"i": In(UNSTALLED_BYTES), "o": Out(UNSTALLED_BYTES), "flag": Out(1), "sound": Out(1)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        crc = _serial_crc(m, self.o.payload, take=self.o.valid)
        m.d.comb += crc.start.eq(self.flag)
        octet, escaped = self.i.payload, Signal()
        m.d.sync += [self.sound.eq(crc.match_detected), self.flag.eq(0), self.o.valid.eq(0)]
        with m.If(self.i.valid):
            m.d.sync += [
                self.flag.eq(octet == FLAG),
                escaped.eq(octet == ESCAPE),
                self.o.valid.eq((octet != FLAG) & (octet != ESCAPE)),
                self.o.payload.eq(octet ^ Mux(escaped, ESCAPED_BIT, 0)),
            ]
        return m


class FrameSender(wiring.Component):
    """Send a flag, the escaped payload, its CRC and another flag.

    Members
    -------
    i : In(stream(8))
        The payload. Bytes are taken at least 10 cycles apart.
    last : In(1)
        With ``i.valid``: this byte ends the payload.
    fill : In(1)
        Between frames, send a lone flag.
    o : Out(stream(8))
    """

    i: stream.Interface
    last: Signal
    fill: Signal
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(BYTES), "last": In(1), "fill": In(1), "o": Out(BYTES)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        octet, take, special, last = Signal(8), Signal(), Signal(), Signal()
        in_crc, crc_bytes = Signal(), Signal(range(WORD_BYTES))
        # A CRC that is fed the inverse of its own low byte moves its next byte down.
        crc = _serial_crc(m, Mux(in_crc, ~octet, octet), take=take)
        m.d.sync += special.eq((octet == FLAG) | (octet == ESCAPE))

        def send(payload: Value | int, then: str) -> None:
            m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(payload)]
            with m.If(self.o.ready):
                m.next = then

        m.d.comb += self.o.payload.eq(FLAG)
        with m.FSM():
            with m.State("idle"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += [in_crc.eq(0), last.eq(0)]
                with m.If(self.i.valid):
                    m.next = "open"
                with m.Elif(self.fill):
                    m.next = "close"
            with m.State("open"):
                send(FLAG, then="take")
            with m.State("take"):
                m.d.comb += [self.i.ready.eq(~last), take.eq(last | self.i.valid)]
                m.d.sync += [octet.eq(Mux(last, crc.crc[:8], self.i.payload)), in_crc.eq(last)]
                with m.If(take):
                    m.d.sync += [last.eq(last | self.last), crc_bytes.eq(crc_bytes + last)]
                    m.next = "digest"
            with m.State("digest"), m.If(~crc.valid):
                with m.If(special):
                    m.next = "escape"
                with m.Else():
                    m.next = "byte"
            with m.State("escape"):
                send(ESCAPE, then="byte")
            with m.State("byte"):
                send(octet ^ Mux(special, ESCAPED_BIT, 0), then="take")
                with m.If(self.o.ready & in_crc & (crc_bytes == 0)):
                    m.next = "close"
            with m.State("close"):
                send(FLAG, then="idle")
        return m
