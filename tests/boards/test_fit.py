"""`pllonn fit`, and the estimates that choose a fold and suggest a size."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pllonn.boards import fit
from pllonn.boards.flow.timing import critical_path
from pllonn.boards.resources.parts import ECP5, PARTS, XILINX7, Resources
from pllonn.boards.resources.sizing import TOLERANCE, advice, design_for, estimate, hopeless
from pllonn.design import BUILDS, Design
from pllonn.errors import ToolError


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "build"),
    [("XC7Z020-1CLG400C", [], "full"), ("ice40up5k", ["--build", "lean"], "lean")],
)
def test_counts_come_from_synthesis_and_the_estimate_is_near(cli, name, options, build):
    report = cli.json("fit", "--part", name, "--neurons", 12, "--fold", 12, *options)
    assert (report["fits"], report["build"], report["design"]["neurons"]) == (True, build, 12)
    # The accumulators alone have 9 flip-flops for each neuron.
    assert report["ffs"] > 12 * 9
    guess = estimate(Design(**report["design"]), PARTS[report["part"]].family)
    assert 1 / TOLERANCE**2 < guess.luts / report["luts"] < TOLERANCE
    assert abs(guess.brams - report["brams"]) <= 1


@pytest.fixture
def counted(monkeypatch):
    """Synthesis is replaced by the estimate and a tenth more. Gives the builds that were tried."""
    builds = []

    def count(core, part):
        design = core.design
        builds.append(design.build)
        guess = estimate(design, part.family)
        return fit.Fit(core, part, Resources(int(1.1 * guess.luts), 0, guess.brams, 0))

    monkeypatch.setattr(fit, "count", count)
    return builds


def test_the_fullest_build_that_fits_is_named(cli, counted):
    assert "lean build" in cli("fit", "--part", "ice40up5k", "--neurons", 40).stdout
    assert counted == ["full", "lean"]


def test_a_size_that_no_build_fits_gets_the_cause_and_advice(cli, counted):
    text = cli("fit", "--part", "xc7z020", "--neurons", 2048).stdout
    assert re.search(
        r"Does not fit .* block RAMs of 140 usable; .* --neurons \d+ --build lean", text
    )
    assert counted == ["lean"]


def test_an_unknown_part_is_named(cli):
    assert "part must be one of ice40up5k" in cli.error("fit", "--part", "x", "--neurons", 4)


def test_cells_are_counted_as_the_data_sheets_count_them():
    cells = {"LUT6": 10, "LUT2": 1, "RAM32M": 2, "CARRY4": 5, "FDRE": 7, "FDSE": 1}
    cells |= {"RAMB36E1": 2, "RAMB18E1": 1, "DSP48E1": 3}
    assert XILINX7.count(cells) == Resources(luts=19, ffs=8, brams=2.5, dsps=3)
    cells = {"LUT4": 10, "CCU2C": 3, "TRELLIS_DPR16X4": 1, "TRELLIS_FF": 4, "DP16KD": 1}
    assert ECP5.count(cells) == Resources(luts=22, ffs=4, brams=1, dsps=0)


@given(st.sampled_from(list(PARTS.values())), st.sampled_from(list(BUILDS)), st.integers(2, 4096))
def test_a_suggested_size_is_not_refused_in_its_turn(part, build, neurons):
    design = design_for(part, linked=True, neurons=neurons, build=build)
    text = advice(design, part, estimate(design, part.family, linked=True), linked=True)
    offers = re.findall(r"--neurons (\d+) --build (\w+)", text)
    assert offers
    for size, offered in offers:
        smaller = design_for(part, linked=True, neurons=int(size), build=offered)
        assert not estimate(smaller, part.family, linked=True).beyond(part.usable)
        assert not hopeless(smaller, part, linked=True)


@pytest.mark.parametrize(
    ("name", "routed", "luts"),
    [
        ("ice40up5k", Design(64, build="lean", fold=32), 4726),
        ("gw1nr-9", Design(20, fold=20), 8023),
    ],
    ids=["lean", "gowin"],
)
def test_a_suggested_size_allows_for_what_routed_builds_took(name, routed, luts):
    part, huge = PARTS[name], Design(1000, build=routed.build)
    text = advice(huge, part, estimate(huge, part.family, linked=True), linked=True)
    size = int(re.findall(r"--neurons (\d+)", text)[0])
    offered = design_for(part, linked=True, neurons=size, build=routed.build)
    guess, known = (estimate(d, part.family, linked=True).luts for d in (offered, routed))
    assert 0.85 < guess * luts / known / part.capacity.luts <= 1


def test_a_given_fold_and_columns_are_kept():
    assert design_for(PARTS["ice40up5k"], neurons=99, fold=2, columns=4) == Design(
        99, 5, fold=2, columns=4
    )


def timing_report(*paths):
    clock, multiplier = "posedge clk", "posedge $PACKER_GND_NET"
    ends = {"c": clock, "m": multiplier}
    return {
        "fmax": {"clk": {"achieved": 25.0}},
        "critical_paths": [
            {"from": ends[a], "to": ends[b], "path": [{"delay": ns, "to": {"cell": "top.x_SB_A"}}]}
            for (a, b), ns in [("cc", 40), *paths]
        ],
    }


def test_a_path_through_an_ice40_multiplier_is_timed_whole():
    quick, slow = (timing_report(("cm", 5), ("mc", ns)) for ns in (10, 25))
    assert critical_path(quick, ice40_multipliers=2) == (25, "from x to x")
    assert critical_path(slow, ice40_multipliers=2) == (20, "from x to x, through a multiplier")
    chained = timing_report(("cm", 5), ("mc", 25), ("mm", 30))
    assert critical_path(chained, ice40_multipliers=2).fmax_mhz == 10
    with pytest.raises(ToolError, match="did not time"):
        critical_path(timing_report(), ice40_multipliers=1)


@pytest.mark.parametrize(
    ("name", "choices", "most_fold"),
    [
        ("lfe5u-85f", {"neurons": 128}, 6),
        ("lfe5u-85f", {"neurons": 512, "build": "lean"}, 8),
        # Here the array alone nearly fills the part.
        ("xc7a35t", {"neurons": 512, "build": "ising"}, 32),
    ],
)
def test_a_boards_core_uses_the_luts_that_it_has(name, choices, most_fold):
    part = PARTS[name]
    design = design_for(part, linked=True, **choices)
    used = estimate(design, part.family, linked=True).luts
    assert design.fold <= most_fold
    assert 0.5 * part.capacity.luts < used <= part.usable.luts
