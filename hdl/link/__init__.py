"""The serial link: a core's bus at the far end of a UART."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory, WritePort
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from pllonn.errors import require_one_of
from pllonn.frames import WORD_BYTES
from pllonn.hdl.bus import BUS, BusPort
from pllonn.hdl.link.executor import LinkExecutor
from pllonn.hdl.link.framing import FrameReceiver, FrameSender
from pllonn.hdl.link.uart import UartReceiver, UartTransmitter

# One block RAM of an iCE40.
DEFAULT_BUFFER_BYTES = 512
BUFFER_SIZES = tuple(1 << bits for bits in range(6, 13))
# A request's waits poll for about this long before the host is told to ask again.
PATIENCE_SECONDS = 0.01


def _buffer(m: Module, name: str, bits: int, *, read_at: Signal, into: Signal) -> WritePort:
    """A block RAM of bytes. ``into`` follows ``read_at`` by two cycles, but not during writes."""
    memory: Memory = Memory(shape=8, depth=1 << bits, init=[])
    m.submodules[name] = memory
    write, read = memory.write_port(), memory.read_port(domain="comb")
    # Yosys makes this register the RAM's own, and sees that it need not order reads and writes.
    fetched = Signal(8, name=f"{name}_fetched", reset_less=True)
    m.d.comb += read.addr.eq(read_at)
    with m.If(~write.en):
        m.d.sync += fetched.eq(read.data)
    m.d.sync += into.eq(fetched)
    return write


class UartLink(wiring.Component):
    """Store a request, carry it out if its CRC holds, and send the reply.

    The reply is kept. A request that bears the tag of the one before gets it again and is not
    carried out twice. Damaged requests are dropped, and so are bytes that arrive before the reply
    has gone. Lone flags go out while bytes arrive and while a request is being carried out, so
    silence tells the host to send again, however slow the board is.

    Members
    -------
    rx : In(1)
    tx : Out(1)
    bus : Out(BUS)
    attached : Out(1)
        A host has attached since reset. The bus is not used before.
    """

    rx: Signal
    tx: Signal
    bus: BusPort
    attached: Signal

    def __init__(
        self, *, clock_hz: float, baud: int, buffer_bytes: int = DEFAULT_BUFFER_BYTES
    ) -> None:
        require_one_of("the link's buffer size", buffer_bytes, BUFFER_SIZES)
        self._buffer_bits = ceil_log2(buffer_bytes)
        self._patience_bits = ceil_log2(int(clock_hz * PATIENCE_SECONDS))
        self._receiver = UartReceiver(clock_hz=clock_hz, baud=baud)
        self._transmitter = UartTransmitter(clock_hz=clock_hz, baud=baud)
        super().__init__(
            {"rx": In(1, init=1), "tx": Out(1, init=1), "bus": Out(BUS), "attached": Out(1)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.receiver = receiver = self._receiver
        m.submodules.transmitter = transmitter = self._transmitter
        m.submodules.incoming = incoming = FrameReceiver()
        m.submodules.outgoing = outgoing = FrameSender()
        m.submodules.executor = executor = LinkExecutor(
            buffer_bits=self._buffer_bits, patience_bits=self._patience_bits
        )
        wiring.connect(m, receiver.o, incoming.i)
        wiring.connect(m, outgoing.o, transmitter.i)
        wiring.connect(m, executor.bus, wiring.flipped(self.bus))
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            self.attached.eq(executor.attached),
        ]
        self._store_and_replay(m, incoming, executor, outgoing)
        return m

    def _store_and_replay(
        self, m: Module, incoming: FrameReceiver, executor: LinkExecutor, outgoing: FrameSender
    ) -> None:
        bits = self._buffer_bits
        # One cursor serves each phase in turn. It sticks when it has run off the buffer's end.
        cursor, advance, rewind, settled = Signal(bits + 1), Signal(), Signal(), Signal(2)
        with m.If(rewind):
            m.d.sync += cursor.eq(0)
        with m.Elif(advance & ~cursor[-1]):
            m.d.sync += cursor.eq(cursor + 1)
        m.d.sync += settled.eq(Mux(advance | rewind, 0, settled << 1 | 1))

        last_byte, new_tag = Signal(bits), Signal()
        request = _buffer(m, "request", bits, read_at=cursor, into=executor.i.payload)
        reply = _buffer(m, "reply", bits, read_at=cursor, into=outgoing.i.payload)
        m.d.comb += [
            request.addr.eq(cursor),
            request.data.eq(incoming.o.payload),
            reply.addr.eq(last_byte),
            reply.data.eq(executor.o.payload),
            reply.en.eq(executor.o.valid),
            executor.position.eq(cursor[2:]),
        ]
        m.d.sync += outgoing.last.eq(cursor[:bits] == last_byte)
        with m.If(executor.start):
            m.d.sync += last_byte.eq(0)
        with m.Elif(executor.o.valid & ~executor.finished):
            m.d.sync += last_byte.eq(last_byte + 1)

        with m.FSM():
            with m.State("hunt"):
                m.d.comb += [rewind.eq(1), outgoing.fill.eq(incoming.o.valid)]
                m.d.sync += new_tag.eq(~executor.attached)
                with m.If(incoming.flag):
                    m.next = "receive"
            with m.State("receive"):
                arrives = incoming.o.valid
                m.d.comb += [
                    request.en.eq(arrives),
                    advance.eq(arrives),
                    rewind.eq(incoming.flag),
                ]
                m.d.comb += outgoing.fill.eq(arrives)
                # The reply that is kept begins with the tag of its request.
                with m.If(arrives & (cursor < WORD_BYTES)):
                    with m.If(incoming.o.payload != outgoing.i.payload):
                        m.d.sync += new_tag.eq(1)
                with m.If(incoming.flag):
                    m.d.sync += new_tag.eq(~executor.attached)
                    # Four zeros, which a noisy line can make, are the sound frame of no payload.
                    with m.If(incoming.sound & cursor[3:].any() & ~cursor[-1]):
                        with m.If(new_tag):
                            m.next = "start"
                        with m.Else():
                            m.next = "reply"
            with m.State("start"):
                m.d.comb += executor.start.eq(1)
                m.next = "execute"
            with m.State("execute"):
                m.d.comb += [executor.i.valid.eq(settled[-1]), outgoing.fill.eq(1)]
                m.d.comb += advance.eq(executor.i.valid & executor.i.ready)
                with m.If(executor.finished):
                    m.next = "rewind"
            with m.State("rewind"):
                m.d.comb += rewind.eq(1)
                m.next = "reply"
            with m.State("reply"):
                m.d.comb += outgoing.i.valid.eq(settled[-1])
                m.d.comb += advance.eq(outgoing.i.valid & outgoing.i.ready)
                with m.If(advance & outgoing.last):
                    m.next = "hunt"
