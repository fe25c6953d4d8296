"""A user's Amaranth top around the public core, in a clock domain and with a reset of its own."""

import numpy as np
import pytest
from amaranth.hdl import ClockDomain, DomainRenamer, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from pllonn.bus import pack_bits, unpack_bits
from pllonn.design import Design
from pllonn.hdl.core import Core
from pllonn.network import train
from pllonn.program import plan
from pllonn.registers import Command, core_registers
from pllonn.settings import Settings
from pllonn.sim.model import ModelEngine

NETWORK = train([[1, 1, -1, -1, 1, -1, 1], [1, -1, 1, -1, -1, -1, 1]], rule="projection")
PROBES = NETWORK.patterns * [[1, -1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, -1]]
PROGRAM = plan(NETWORK.weights, PROBES, Settings(), Design(7, fold=7))


class Denoiser(wiring.Component):
    """Pixels in, pixels out, with no processor."""

    go: In(1)
    noisy: In(7)
    valid: Out(1)
    clean: Out(7)

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = Core(PROGRAM.design, preload=PROGRAM)
        registers, bus = core_registers(PROGRAM.design), core.bus

        def access(name, word, then):
            m.d.comb += [bus.valid.eq(1), bus.address.eq(registers[name].address)]
            if word is not None:
                m.d.comb += [bus.write.eq(1), bus.write_data.eq(word)]
            with m.If(bus.ready):
                m.next = then

        m.d.sync += self.valid.eq(0)
        with m.FSM():
            with m.State("idle"), m.If(self.go):
                m.next = "probe"
            with m.State("probe"):
                access("probe", self.noisy, then="start")
            with m.State("start"):
                access("command", int(Command.START), then="wait")
            with m.State("wait"), m.If(core.done):
                m.next = "answer"
            with m.State("answer"):
                access("answer", None, then="idle")
                m.d.sync += [self.clean.eq(bus.read_data), self.valid.eq(bus.ready)]
        return m


@pytest.mark.slow
def test_a_users_top_recalls_as_the_model_does_even_after_a_reset_in_mid_run():
    m, denoiser, answers = Module(), Denoiser(), []
    m.domains.video = video = ClockDomain()
    m.submodules.denoiser = DomainRenamer("video")(denoiser)

    async def pulse(ctx, signal):
        ctx.set(signal, 1)
        await ctx.tick("video")
        ctx.set(signal, 0)

    async def bench(ctx):
        await pulse(ctx, denoiser.go)
        await ctx.tick("video").repeat(60)
        await pulse(ctx, video.rst)
        for probe in PROBES:
            ctx.set(denoiser.noisy, int(pack_bits(probe > 0)[0]))
            await pulse(ctx, denoiser.go)
            (clean,) = await ctx.tick("video").sample(denoiser.clean).until(denoiser.valid)
            answers.append(unpack_bits(np.array([clean]), 7).tolist())

    simulator = Simulator(m)
    simulator.add_clock(1e-8, domain="video")
    simulator.add_testbench(bench)
    simulator.run()
    assert answers == ModelEngine().execute(PROGRAM).answers.tolist()
    assert abs((np.where(answers, 1, -1) * NETWORK.patterns).sum(axis=1)).tolist() == [7, 7]
