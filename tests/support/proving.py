"""Proofs by induction with Yosys, and faults planted to show that a proof can fail."""

import inspect
import sys
import types

from amaranth.back import rtlil

from pllonn.hdl.backend.tools import run_tool

MOST_STEPS = 12


def prove(module, inputs, folder):
    """`proved`, `refuted` by a trace from reset, or `undecided`. `inputs` are free."""
    (folder / "top.il").write_text(rtlil.convert(module, ports=inputs, emit_src=False))
    script = (
        "read_rtlil top.il; prep -top top -flatten; memory_map; async2sync; chformal -lower; "
        "select -assert-min 1 t:$assert; "
        f"tee -o sat.log sat -tempinduct -prove-asserts -set-assumes -maxsteps {MOST_STEPS}"
    )
    run_tool("yosys", ["-q", "-p", script], folder)
    log = (folder / "sat.log").read_text()
    if "Induction step proven: SUCCESS" in log:
        return "proved"
    return "refuted" if "model found for base case: FAIL" in log else "undecided"


def with_fault(component, right, wrong):
    """The class as it would be with one piece of its module's source changed."""
    home = sys.modules[component.__module__]
    source = inspect.getsource(home)
    assert source.count(right) == 1, f"{right!r} must occur once in {home.__name__}"
    faulty = types.ModuleType(home.__name__)
    exec(compile(source.replace(right, wrong), home.__file__, "exec"), faulty.__dict__)
    return getattr(faulty, component.__name__)
