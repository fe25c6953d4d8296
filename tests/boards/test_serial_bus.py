"""pyserial on pseudo-terminals: boards that answer, and ports that do not."""

import errno
import itertools
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from scratch_core import ScratchModel, assert_agree, emulate_scratch, exercise, random_operations

from pllonn.boards import serial_bus
from pllonn.boards.serial_bus import SerialBus
from pllonn.bus import Read
from pllonn.errors import DeviceError, InputError
from pllonn.frames import Decoder, encode
from pllonn.sim.emulator.link_faults import FaultyLine
from pllonn.sim.terminal import serve

pytestmark = pytest.mark.slow


class Device:
    """Something on a port that is no board. It says `answer(what it has just been sent)`."""

    def __init__(self, answer):
        self.answer, self.heard = answer, b""

    def send(self, data):
        self.heard += data

    def receive(self):
        heard, self.heard = self.heard, b""
        return self.answer(heard)


def chatter(heard):
    time.sleep(0.002)
    return b"$GPGGA,~,,,*66\r\n"


def future_board(heard):
    return b"".join(encode(request[:4] + b"\0\0\0\xb7") for request in Decoder().feed(heard))


def test_one_host_follows_another():
    model, rng = ScratchModel(), np.random.default_rng(0)
    with serve(emulate_scratch()) as port:
        for baud in (1_000_000, 115_200):
            with SerialBus(port, baud) as bus:
                assert_agree(bus, model, random_operations(rng, 30, 100))


def test_faults_are_ridden_out_in_real_time():
    line = FaultyLine(emulate_scratch(), gap=300, seed=0)
    model, rng = ScratchModel(), np.random.default_rng(0)
    with serve(line) as port, SerialBus(port) as bus:
        exercise(bus, model, rng, until=lambda: line.faults.total() >= 10)
    assert bus.repeats


def test_a_board_that_dawdles_does_nothing_twice():
    board, calls = emulate_scratch(), itertools.count()

    def dawdle(heard):
        board.send(heard)
        time.sleep(0.25 * (next(calls) % 20 == 5))
        return board.receive()

    with serve(Device(dawdle)) as port, SerialBus(port) as bus:
        model, rng = ScratchModel(), np.random.default_rng(0)
        exercise(bus, model, rng, until=lambda: bus.repeats >= 3)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda heard: b"", "no answer from .* at 1000000 baud: check the port"),
        (lambda heard: heard, "only echoes"),
        (chatter, "sends bytes but no sound reply"),
        (future_board, "another version of the link"),
    ],
    ids=["silent", "loopback", "chatter", "version"],
)
def test_a_port_with_no_board_is_named_and_let_go(answer, message):
    with serve(Device(answer)) as port:
        for _ in range(2):
            with pytest.raises(DeviceError, match=message):
                SerialBus(port, timeout=0.5)


def test_a_board_that_falls_silent_is_given_up():
    board = emulate_scratch()
    with serve(board) as port, SerialBus(port, timeout=1) as bus:
        board.send = lambda data: None
        with pytest.raises(DeviceError, match="has stopped answering"):
            bus.transact([Read(0)])


def test_a_board_that_is_unplugged_is_reported():
    with serve(emulate_scratch()) as port:
        bus = SerialBus(port)
    with bus, pytest.raises(DeviceError, match=f"lost {port}"):
        bus.transact([Read(0)])


def test_a_second_host_is_kept_out():
    with serve(emulate_scratch()) as port, SerialBus(port) as bus:
        with pytest.raises(DeviceError, match="another program is using it"):
            SerialBus(port)
        assert bus.transact([Read(0)])[0] == 0


def test_paths_that_are_no_ports(tmp_path):
    (tmp_path / "notes").write_text("kept")
    for name, message in {"absent": "no such port", "notes": "not a serial port"}.items():
        with pytest.raises(DeviceError, match=message):
            SerialBus(str(tmp_path / name))
    assert (tmp_path / "notes").read_text() == "kept"


def test_an_absurd_baud_rate_is_refused(tmp_path):
    with pytest.raises(InputError, match="baud must be from"):
        SerialBus(str(tmp_path / "port"), 0)


def test_a_pseudo_terminal_that_takes_only_classic_rates_serves_as_on_macos(monkeypatch):
    def refuse(port, baud):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    monkeypatch.delattr("termios.B1000000", raising=False)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)
    with serve(emulate_scratch()) as port, SerialBus(port) as bus:
        assert bus.transact([Read(0)])[0] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse the rate themselves")
@pytest.mark.parametrize("baud", [4_000_000, 6_000_000])
def test_a_driver_that_falls_back_to_9600_is_noticed(cli, monkeypatch, baud):
    import termios

    configure = serial.Serial._reconfigure_port

    def fall_back(port, **options):
        configure(port, **options)
        settings = termios.tcgetattr(port.fd)
        settings[4:6] = termios.B9600, termios.B9600
        termios.tcsetattr(port.fd, termios.TCSANOW, settings)

    monkeypatch.setattr(serial.Serial, "_reconfigure_port", fall_back)
    with serve(Device(lambda heard: b"")) as port:
        for command in (["demo"], ["verify", "--filter", 2]):
            message = cli.error(*command, "--engine", "board", "--port", port, "--baud", baud)
            assert f"cannot make {baud} baud: its driver set 9600 instead" in message


def test_a_rate_between_a_known_bridges_steps_is_refused(monkeypatch):
    with serve(Device(lambda heard: b"")) as port:
        ft231x = SimpleNamespace(device=port, vid=0x0403, pid=0x6015)
        monkeypatch.setattr(serial_bus, "comports", lambda: [ft231x])
        with pytest.raises(InputError, match="cannot make 2400000 baud: the nearest is 2000000"):
            SerialBus(port, 2_400_000)


@pytest.mark.parametrize("engine", ["icarus", "rtl"])
def test_verify_refuses_a_baud_rate_that_it_would_ignore(cli, engine):
    message = cli.error("verify", "--filter", 2, "--engine", engine, "--baud", 115_200)
    assert "only to the board engine" in message
