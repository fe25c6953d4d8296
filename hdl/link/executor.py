"""The part of the serial link that turns a request into accesses on the bus."""

from typing import Any

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from pllonn.frames import HEADER, LINK_VERSION, TRAILER, WORD_BYTES, Opcode
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.link.uart import BYTES, UNSTALLED_BYTES


class LinkExecutor(wiring.Component):
    """Carry out one request, and write its reply.

    The request is given up at a wait once its waits have polled for ``2**patience_bits`` cycles
    in all, so the link is never deaf for long. Until an ``ATTACH``, it is given up at its first
    access, by which a host learns that the board has been reset under it.

    Members
    -------
    start : In(1)
        A request stands on ``i``.
    i : In(stream(8))
    position : In(buffer_bits - 1)
        Words taken from ``i``, for the trailer. Its top bit ends a request that has no ``END``.
    o : Out(stream(8, always_ready=True))
    finished : Out(1)
        High with the reply's last byte.
    attached : Out(1)
        A host has attached since reset.
    bus : Out(BUS)
    """

    start: Signal
    i: stream.Interface
    position: Signal
    o: stream.Interface
    finished: Signal
    attached: Signal
    bus: BusPort

    def __init__(self, *, buffer_bits: int, patience_bits: int) -> None:
        self._buffer_bits, self._patience_bits = buffer_bits, patience_bits
        super().__init__(
            {
                "start": In(1),
                "i": In(BYTES),
                "position": In(buffer_bits - 1),
                "o": Out(UNSTALLED_BYTES),
                "finished": Out(1),
                "attached": Out(1),
                "bus": Out(BUS),
            }
        )

    def _trailer(self, m: Module) -> Value:
        trailer: Any = Signal(data.StructLayout(TRAILER))
        m.d.comb += [
            trailer.position.eq(self.position),
            trailer.attached.eq(self.attached),
            trailer.buffer_bits.eq(self._buffer_bits),
            trailer.patience_bits.eq(self._patience_bits),
            trailer.version.eq(LINK_VERSION),
        ]
        return trailer.as_value()

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bus = self.bus
        # Every word passes through this one register, in at the top and out at the bottom.
        word, byte, whole = Signal(32), Signal(range(WORD_BYTES)), Signal()
        header = data.View(data.StructLayout(HEADER), word)
        count, waiting, pending = Signal.like(header["count"]), Signal(), Signal()
        polled, trailer = Signal(self._patience_bits + 1), self._trailer(m)
        m.d.comb += [bus.write_data.eq(word), self.o.payload.eq(word[:8])]
        shift, reading = self.i.valid & self.i.ready | self.o.valid, Signal()
        with m.If(shift | reading):
            m.d.sync += word.eq(Mux(reading, bus.read_data, Cat(word[8:], self.i.payload)))
        with m.If(shift):
            m.d.sync += byte.eq(byte + 1)
            m.d.comb += whole.eq(byte.all())

        def asks(opcode: Opcode) -> Value:
            return header.opcode[opcode.bit_length() - 1]

        def move_word(handshake: Value, then: str) -> None:
            m.d.comb += handshake.eq(1)
            with m.If(whole):
                m.next = then

        with m.FSM():
            with m.State("idle"):
                with m.If(self.start):
                    m.next = "tag"
            with m.State("tag"):
                move_word(self.i.ready, then="echo")
            with m.State("echo"):
                move_word(self.o.valid, then="header")
            with m.State("header"):
                move_word(self.i.ready, then="decode")
            with m.State("decode"):
                m.d.sync += [
                    bus.address.eq(header.address),
                    bus.write.eq(asks(Opcode.WRITE)),
                    waiting.eq(asks(Opcode.WAIT)),
                    count.eq(header["count"]),
                ]
                access = asks(Opcode.READ) | asks(Opcode.WRITE) | asks(Opcode.WAIT)
                with m.If(self.position[-1]):
                    m.next = "trailer"
                with m.Elif(asks(Opcode.ATTACH)):
                    m.d.sync += self.attached.eq(1)
                    m.next = "header"
                with m.Elif(access & self.attached):
                    m.next = "next"
                with m.Else():
                    m.next = "trailer"
            with m.State("next"):
                m.d.sync += count.eq(count - 1)
                with m.If(count == 0):
                    m.next = "header"
                with m.Elif(bus.write | waiting):
                    m.next = "operand"
                with m.Else():
                    m.next = "ask"
            with m.State("operand"):
                move_word(self.i.ready, then="ask")
            with m.State("ask"):
                m.d.sync += [bus.valid.eq(1), reading.eq(~bus.write & ~waiting)]
                m.next = "access"
            with m.State("access"):
                m.d.sync += pending.eq((bus.read_data & word).any())
                with m.If(bus.ready):
                    m.d.sync += [bus.valid.eq(0), reading.eq(0)]
                    m.next = "answered"
            with m.State("answered"):
                with m.If(waiting & pending & polled[-1]):
                    m.next = "trailer"
                with m.Elif(waiting & pending):
                    m.next = "ask"
                with m.Else():
                    m.d.sync += bus.address.eq(bus.address + 1)
                    with m.If(bus.write | waiting):
                        m.next = "next"
                    with m.Else():
                        m.next = "result"
            with m.State("result"):
                move_word(self.o.valid, then="next")
            with m.State("trailer"):
                move_word(self.o.valid, then="idle")
                m.d.comb += [
                    self.o.payload.eq(trailer.word_select(byte, 8)),
                    self.finished.eq(whole),
                ]
        with m.If(self.start):
            m.d.sync += [polled.eq(0), waiting.eq(0)]
        with m.Elif(waiting & ~polled[-1]):
            m.d.sync += polled.eq(polled + 1)
        return m
