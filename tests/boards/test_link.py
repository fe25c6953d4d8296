"""The link's driver against the compiled board top, UART bits included, around a scratch core."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scratch_core import (
    DIGEST,
    ON_PRESS,
    TIMER,
    WORDS,
    ScratchModel,
    assert_agree,
    emulate_scratch,
    exercise,
    random_operations,
    write,
)

from pllonn.boards.link_bus import LinkBus
from pllonn.bus import Read, Wait, Write
from pllonn.errors import DeviceError
from pllonn.frames import FLAG, Decoder, encode
from pllonn.sim.emulator.link_faults import FaultyLine, Unplugged

pytestmark = pytest.mark.slow

ALL_BITS = 2**32 - 1


@pytest.fixture
def board():
    return emulate_scratch()


def digest(board):
    return int(LinkBus(board).transact([Read(DIGEST)])[0][0])


def settle(board):
    return b"".join(iter(board.receive, b""))


def test_a_frame_is_as_worked_out_by_hand():
    # 0xCBF43926 is the published check value of CRC-32.
    assert encode(b"123456789") == b"\x7e123456789\x26\x39\xf4\xcb\x7e"
    assert encode(b"\x7e\x7d\x5e").startswith(b"\x7e\x7d\x5e\x7d\x5d\x5e")


@given(
    st.lists(st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d\0a"), min_size=1).map(bytes)),
    st.binary(),
    st.integers(1, 9),
)
def test_frames_are_found_after_noise_however_the_stream_is_cut(payloads, noise, piece):
    stream, decoder = noise + b"".join(map(encode, payloads)), Decoder()
    pieces = (stream[start : start + piece] for start in range(0, len(stream), piece))
    assert [payload for data in pieces for payload in decoder.feed(data)] == payloads


@given(st.integers(0, 2**32), st.sampled_from([(60, 2), (10, 40), (3, WORDS)]))
def test_operations_happen_once_and_in_order(seed, shape):
    bus = LinkBus(emulate_scratch())
    assert_agree(bus, ScratchModel(), random_operations(np.random.default_rng(seed), *shape))
    assert bus.repeats == 0


def test_every_way_of_filling_a_frame_to_the_brim(board):
    bus, model = LinkBus(board), ScratchModel()
    bus.transact([Read(0, WORDS)])  # Frames grow to their full size.
    for size in range(117, 128):
        timed = [write(TIMER, 50), Wait(TIMER, ALL_BITS, 50)]
        assert_agree(bus, model, [write(0, *range(size)), *timed, Read(0, size), Read(DIGEST)])
    assert bus.repeats == 0


def test_empty_operations_are_allowed(board):
    bus = LinkBus(board)
    assert bus.transact([]) == []
    assert_agree(bus, ScratchModel(), [write(3), Read(3, 0), write(3, 9), Read(3), Read(DIGEST)])


def test_a_batch_of_probes_shares_frames(board):
    bus = LinkBus(board)
    probe = [write(0, 1), write(TIMER, 100), Wait(TIMER, ALL_BITS, 100), Read(0), Read(DIGEST)]
    assert_agree(bus, ScratchModel(), probe * 150)
    assert bus.requests == 1 + 11


@pytest.mark.parametrize("baud_error", [-0.02, 0.02])
def test_thousands_of_reads_with_the_hosts_baud_off(baud_error):
    bus, rng = LinkBus(emulate_scratch(baud_error=baud_error)), np.random.default_rng(1)
    fill = Write(0, rng.integers(2**32, size=WORDS, dtype=np.uint32))
    assert_agree(bus, ScratchModel(), [fill, *(Read(k % WORDS) for k in range(3000))])
    assert bus.repeats == 0


def test_a_thousand_faults_give_no_wrong_answer():
    faults = Counter()
    for seed, baud_error in enumerate([0, -0.02, 0.02]):
        line = FaultyLine(emulate_scratch(baud_error=baud_error), gap=200, seed=seed)
        bus, model, rng = LinkBus(line, first_tag=0), ScratchModel(), np.random.default_rng(seed)
        exercise(bus, model, rng, until=lambda line=line: line.faults.total() >= 400)
        assert bus.repeats > 200
        faults += line.faults
    assert len(faults) == 6, "each kind of damage, in each direction"
    assert min(faults.values()) > 50


def test_a_frame_cut_at_any_byte_writes_nothing_and_the_next_host_is_served(board):
    line = FaultyLine(board, gap=np.inf, seed=0)
    # Flag, tag, header, words with two escapes, END and CRC: cut anywhere before the last byte.
    for cut in range(1 + 4 + 4 + 10 + 4 + 4):
        bus, line.cut_after = LinkBus(line), cut
        with pytest.raises(Unplugged):
            bus.transact([write(0, 0x7E7D, 2)])
        assert digest(board) == 0


def test_a_new_host_is_served_while_the_old_ones_wait_is_running(board):
    line = FaultyLine(board, gap=np.inf, seed=0)
    bus, line.cut_after = LinkBus(line), 50
    with pytest.raises(Unplugged):
        bus.transact([write(TIMER, 10**9), Wait(TIMER, ALL_BITS, 10**9), write(0, 5)])
    assert LinkBus(board).transact([Read(0)])[0] == 0


def test_a_long_wait_holds_back_what_follows_it(board):
    bus = LinkBus(board)
    timed = [write(TIMER, 300_000), Wait(TIMER, ALL_BITS, 300_000), Read(TIMER), write(0, 1)]
    assert_agree(bus, ScratchModel(), [Read(DIGEST), *timed, Read(DIGEST), *timed, Read(DIGEST)])
    assert bus.repeats == 0


def test_a_wait_looks_only_at_its_mask(board):
    operations = [write(7, 0x7FFFFFFE), Wait(7, 0x80000001, 0), Read(7)]
    assert_agree(LinkBus(board), ScratchModel(), operations)


@pytest.mark.parametrize("bit", [0, 31])
def test_a_hung_core_is_reported_but_not_early(board, bit):
    bus = LinkBus(board)
    with pytest.raises(DeviceError, match="still busy after 200000 clocks"):
        bus.transact([write(7, 1 << bit), Wait(7, 1 << bit, 200_000), write(8, 1)])
    assert 200_000 < board.clocks < 400_000
    assert bus.transact([Read(8)])[0] == 0


def test_a_board_that_is_reset_in_use_is_noticed(board):
    bus = LinkBus(board)
    board.run(2, reset=True)
    with pytest.raises(DeviceError, match="was reset"):
        bus.transact([write(0, 1)])
    assert digest(board) == 0


WRITE_FIVE = bytes([0, 0, 1, 4, 5, 0, 0, 0])


@pytest.mark.parametrize(
    "junk",
    [encode(b""), encode(b"tag!" + WRITE_FIVE + bytes(600)), bytes(3000)],
    ids=["four zeros", "too long", "endless"],
)
def test_junk_is_not_carried_out(board, junk):
    bus, model = LinkBus(board), ScratchModel()
    assert_agree(bus, model, [write(0, 1)])
    board.send(junk)
    assert set(settle(board)) == {FLAG}
    assert_agree(bus, model, [Read(DIGEST)])


def test_a_request_without_an_end_does_not_run_for_ever(board):
    attach = bytes([0, 0, 0, 1])
    # Every word must read as ATTACH: the tag, the CRC, and the buffer's last word, which only a
    # frame that is too long can reach.
    board.send(encode(attach * 128))
    tag = next(
        tag
        for tag in (number.to_bytes(4, "little") for number in range(1, 99, 2))
        if encode(tag + attach * 125)[-2] & 1
    )
    board.send(encode(tag + attach * 125))
    (reply,) = Decoder().feed(board.run(100_000).received)
    assert reply.startswith(tag)


def test_a_long_upload_gets_through_a_line_too_noisy_for_full_frames(board):
    bus = LinkBus(FaultyLine(board, gap=80, seed=0), first_tag=0)
    assert_agree(bus, ScratchModel(), [write(0, *range(WORDS)), Read(0, WORDS), Read(DIGEST)])


def test_a_hopeless_line_is_given_up(board):
    bus = LinkBus(FaultyLine(board, gap=15, seed=0), first_tag=0)
    with pytest.raises(DeviceError, match="no sound reply"):
        bus.transact([write(0, *range(120))])


def test_the_wrong_baud_rate_is_named():
    with pytest.raises(DeviceError, match="baud rate"):
        LinkBus(emulate_scratch(baud_error=-0.5))


@pytest.mark.parametrize("bounces", [0, 25])
def test_a_press_of_the_button_plays_its_writes_once(board, bounces):
    model = ScratchModel()
    for _ in range(2):
        for level in (True, False):
            for bounce in range(bounces):
                board.run(2000, button=bounce % 2 == 0)
            pins = board.run(100_000, button=level)
        model.transact(ON_PRESS)
        assert pins.scope[-1] == model.words[DIGEST] % 256
    assert pins.leds[-1] == 0b011


def test_the_buttons_script_waits(board):
    # The LED is lit while the timer runs, and the script sets it again once it has run out.
    lit = board.run(100_000, button=True).leds & 1
    rise, fall, _ = np.flatnonzero(np.diff(lit))
    assert fall - rise == 5000


def test_a_brush_of_the_button_does_nothing(board):
    board.run(40_000, button=True)
    assert not board.run(100_000).leds.any()


def test_the_button_is_off_once_a_host_has_attached(board):
    LinkBus(board)
    assert board.run(100_000, button=True).leds[-1] == 0b100
    assert digest(board) == 0


def test_a_host_that_attaches_in_mid_script_waits_its_turn(board):
    board.run(2**16 + 500, button=True)
    model = ScratchModel()
    model.transact(ON_PRESS)
    assert_agree(LinkBus(board), model, [write(4, 1), Read(4, 2), Read(DIGEST)])
