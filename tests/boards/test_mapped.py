"""The mapped engine, on files that stand in for devices. No real device is ever opened."""

import ctypes
import mmap
import os
import platform
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import pllonn
from pllonn import Design, DeviceError, FilterDesign, InputError, MappedBus, open_engine, train
from pllonn.boards import mapped_bus
from pllonn.boards.cores import blueprint
from pllonn.boards.mapped_bus import CORE_BYTES
from pllonn.bus import Read, Wait, Write
from pllonn.registers import Status
from pllonn.scripts.commands import verify
from pllonn.sim.cxxrtl.bus import CompiledBus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the engine needs Linux")

PAGE = mmap.PAGESIZE
NETWORK, FILTER = blueprint(Design(6)), blueprint(FilterDesign(2))
STORED = train([[1, -1, -1, 1, 1, -1]], rule="hebb")
LOAD, STORE = 0, 1
ACCESS = ctypes.CFUNCTYPE(*[ctypes.c_uint32] * 4)


def image(path, core=NETWORK, at=0, size=CORE_BYTES, **changes):
    """A file that holds a core's registers, as they are after reset, from byte ``at``."""
    words, registers = np.zeros((at + size) // 4, np.uint32), core.registers()
    for name, value in (core.reset_values() | changes).items():
        words[at // 4 + registers[name].address] = value
    words.tofile(path)
    return path


@pytest.fixture
def uio(tmp_path, monkeypatch):
    """Gives plain files, whose device number is 0:0, these maps: (addr, size, offset) for each."""
    monkeypatch.setattr(mapped_bus, "DEVICES", tmp_path)

    def describe(*maps):
        for index, values in enumerate(maps):
            (folder := tmp_path / f"0:0/maps/map{index}").mkdir(parents=True)
            for name, value in zip(("addr", "size", "offset"), values, strict=True):
                (folder / name).write_text(f"{value:#018x}\n")

    return describe


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the traps are written for x86-64")
    library = tmp_path_factory.mktemp("traps") / "traps.so"
    source = Path(__file__).parents[1] / "data" / "trapped_device.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


@pytest.fixture
def plug_in(traps, tmp_path, monkeypatch):
    """Puts compiled gateware behind a file's mapping. Gives the file, the core and its accesses."""
    stack, seen, plain = ExitStack(), [], mmap.mmap

    def plug(core):
        bus = stack.enter_context(CompiledBus(core.key(), core.make))
        busy = core.registers()["status"].wait_until_clear(Status.BUSY, 10**7)

        @ACCESS
        def access(offset, kind, word):
            # Simulated time passes only in accesses, so a third poll finds the run over.
            over = (
                [busy] if seen[-2:] == [(offset, LOAD)] * 2 == [(4 * busy.address, 0)] * 2 else []
            )
            seen.append((offset, kind))
            if kind == LOAD:
                return int(bus.transact([*over, Read(offset // 4)])[0][0])
            bus.transact([Write(offset // 4, np.uint32([word]))])
            return 0

        def trapped(*arguments, **options):
            memory = plain(*arguments, **options)
            start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            traps.release()
            traps.trap(ctypes.c_void_p(start), ctypes.c_size_t(len(memory)), access)
            return memory

        traps.trap(None, ctypes.c_size_t(0), access)
        stack.callback(traps.release)
        monkeypatch.setattr(mapped_bus.mmap, "mmap", trapped)
        return image(tmp_path / "core", core), bus, seen

    with stack:
        yield plug
    assert all(offset % 4 == 0 and kind in (LOAD, STORE) for offset, kind in seen)


@pytest.mark.slow
def test_each_word_is_one_access(plug_in):
    device, _, seen = plug_in(NETWORK)
    with MappedBus(device) as bus:
        bus.transact([Write(0x4000, np.arange(20, dtype=np.uint32)), Read(1, 20)])
    stores, loads = range(0x10000, 0x10050, 4), range(4, 84, 4)
    assert seen == [(0, LOAD), *((at, STORE) for at in stores), *((at, LOAD) for at in loads)]


@pytest.mark.slow
def test_a_mapped_network_equals_the_model_and_leaves_no_interrupt(plug_in, cli, tmp_path):
    device, core, _ = plug_in(NETWORK)
    probes, graph = pllonn.flip(STORED.patterns.repeat(3, 0), 0.2, 0), 1 - np.eye(5)
    with open_engine("mapped", device=device) as engine:
        found = STORED.recall(probes, engine=engine).runs
        cut = pllonn.maxcut(graph, runs=2, engine=engine)
    wanted = STORED.recall(probes).runs
    assert np.array_equal(found.phases, wanted.phases)
    assert np.array_equal(found.patterns, wanted.patterns)
    assert np.array_equal(cut.search.spins, pllonn.maxcut(graph, runs=2).search.spins)
    [[status]] = core.transact([NETWORK.registers()["status"].read()])
    assert not status & (Status.BUSY | Status.DONE)
    STORED.save(tmp_path / "net.npz")
    mapped = "--engine", "mapped", "--device", device, "--address", "0x0"
    assert cli.json("verify", tmp_path / "net.npz", "--periods", 1, *mapped)["equal"]


@pytest.mark.slow
def test_a_mapped_filter_equals_the_model(plug_in, cli, monkeypatch):
    device, _, _ = plug_in(FILTER)
    monkeypatch.setitem(verify._FILTER_TICKS, "mapped", 20)
    assert cli.json("verify", "--filter", 2, "--engine", "mapped", "--device", device)["equal"]


@pytest.mark.slow
def test_a_sweep_takes_one_worker_and_resumes_on_another_device(plug_in, tmp_path):
    device, _, seen = plug_in(NETWORK)

    def sweep(**choices):
        options = {
            "trials": 3,
            "folder": tmp_path / "sweep",
            "workers": choices.pop("workers", None),
        }
        return pllonn.sweep(
            STORED, {"flip": [0.2]}, engine="mapped", engine_choices=choices, **options
        )

    with pytest.raises(InputError, match="one worker"):
        sweep(device=device, workers=2)
    first = sweep(device=device)
    assert (seen[-1][0], first.resumed) == (4 * NETWORK.registers()["command"].address, 0)
    assert sweep(device=tmp_path / "elsewhere", address=0x1000).resumed == 3


@pytest.mark.parametrize("at", [0, 0x24, 3 * PAGE + 8])
def test_the_address_is_the_place_in_the_file(tmp_path, at):
    with MappedBus(image(tmp_path / "memory", at=at), at) as bus:
        [words] = bus.transact([Write(33, np.uint32([7, 2**32 - 1])), Read(1, 2)])
        assert words.tolist() == [2, 6]
        with pytest.raises(DeviceError, match="do not lie in the core"):
            bus.transact([Read(CORE_BYTES // 4 - 1, 2)])
    assert np.fromfile(tmp_path / "memory", np.uint32)[at // 4 + 33 :][:2].tolist() == [
        7,
        2**32 - 1,
    ]
    with pytest.raises(DeviceError, match="closed"):
        bus.transact([Read(0)])


@pytest.mark.parametrize(
    ("maps", "address", "at"),
    [
        ([(0x43C00000, CORE_BYTES, 0)], None, 0),
        ([(0x43C00000, CORE_BYTES, 0)], 0x43C00000, 0),
        ([(0x43C00000, CORE_BYTES + PAGE, 0x100)], None, 0x100),
        ([(0x43C00100, CORE_BYTES, 0x100)], 0x43C00100, 0x100),
        ([(0x10000, PAGE, 0), (0x80000000, 4 * CORE_BYTES, 0)], 0x80020000, PAGE + CORE_BYTES),
    ],
)
def test_uio_maps_are_chosen_by_page_and_begin_at_their_offset(tmp_path, uio, maps, address, at):
    uio(*maps)
    with open_engine("mapped", device=image(tmp_path / "uio0", at=at), address=address) as engine:
        assert engine.design == NETWORK.design


def test_a_uio_map_must_hold_the_core(tmp_path, uio):
    uio((0x43C00000, 0x10000, 0))
    device = image(tmp_path / "uio0")
    with pytest.raises(InputError, match=r"map0 of .* has 0x10000 bytes .* \(128 KiB\)"):
        MappedBus(device)
    with pytest.raises(InputError, match="which maps 0x43c00000 to 0x43c0ffff"):
        MappedBus(device, 0)


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ({"identity": 0xFFFFFFFF}, [], "is no pllonn core: its first word is 0xffffffff"),
        ({"version": 1}, [], "rebuild the bitstream"),
        ({"core": FILTER}, [], "this is an orthogonal filter"),
        ({}, ["--build", "lean"], "has build full, not lean"),
        ({"size": 0x10000}, [], "a core takes 0x20000"),
        ({}, ["--address", "0x4000_0000"], "has 0x0 bytes"),
        ({}, ["--address", "0x2"], "multiple of 4"),
        ({}, ["--address", "0x" + "f" * 20 + "0"], "from 0 to 2^63"),
        ({}, ["--address", "40000000"], "in hexadecimal after 0x"),
        ({}, ["--port", "x"], "only to the board engine"),
        ({}, ["--engine", "model"], "only to the mapped engine"),
        ({}, ["--device", "absent"], "cannot open absent: no such file"),
        ({}, ["--device", "."], "Is a directory"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(
    cli, tmp_path, monkeypatch, contents, options, message
):
    monkeypatch.chdir(tmp_path)
    Path("graph.txt").write_text("3 2\n1 2 1\n2 3 1\n")
    before = image(Path("core"), **contents).read_bytes()
    mapped = "--engine", "mapped", "--device", "core"
    assert message in cli.error("maxcut", "graph.txt", *mapped, *options)
    assert Path("core").read_bytes() == before


def test_a_device_must_be_given_and_one_that_is_not_uio_needs_an_address():
    with pytest.raises(InputError, match="needs a device"), open_engine("mapped"):
        pass
    ends = os.openpty()
    with pytest.raises(InputError, match="needs the core's address"):
        MappedBus(os.ttyname(ends[1]))
    with pytest.raises(DeviceError, match="cannot be mapped"):
        MappedBus(os.ttyname(ends[1]), 0)
    for end in ends:
        os.close(end)


def test_missing_permission_is_explained(tmp_path, monkeypatch):
    # Root may open any file.
    def refuse(*arguments):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(DeviceError, match="join the group"):
        patch.setattr(os, "open", refuse)
        MappedBus(tmp_path / "core")


def test_a_bus_error_is_reported(tmp_path, monkeypatch):
    # A mapped page that its file has lost gives SIGBUS, as an address that nothing answers does.
    cut_short = "import os; os.ftruncate(file, 0)\nmemoryview"
    monkeypatch.setattr(
        mapped_bus, "_TRIAL_READ", mapped_bus._TRIAL_READ.replace("memoryview", cut_short)
    )
    with pytest.raises(DeviceError, match="gave a bus error"):
        MappedBus(image(tmp_path / "core"))


def test_a_processor_that_splits_words_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(DeviceError, match="x86 or Arm"):
        MappedBus(image(tmp_path / "core"))


@pytest.mark.slow
def test_two_programs_cannot_share_a_core(tmp_path):
    device = image(tmp_path / "core")
    other = [sys.executable, "-c", f"import pllonn; pllonn.MappedBus({str(device)!r})"]
    with MappedBus(device):
        assert "another program" in subprocess.run(other, capture_output=True, text=True).stderr


def test_a_wait_ends_by_the_wall_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped_bus, "_SLACK_SECONDS", 0.01)
    with MappedBus(image(tmp_path / "core"), least_clock_hz=1000) as bus:
        bus.transact([Wait(1, mask=1, clocks=0)])
        began = time.monotonic()
        with pytest.raises(DeviceError, match="still busy"):
            bus.transact([Wait(1, mask=2, clocks=100)])
        assert time.monotonic() - began > 0.1
