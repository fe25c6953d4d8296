"""Running cocotb benches under Icarus Verilog."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

from pllonn.errors import ToolError


def run_bench(
    sources: Sequence[Path],
    top: str,
    module: str,
    folder: Path,
    *,
    environment: Mapping[str, str] | None = None,
    build_args: Sequence[str] = (),
    test_filter: str | None = None,
) -> None:
    """Build the Verilog in ``folder`` and run a module's cocotb tests. All must pass.

    The module is looked for on ``sys.path``. The logs are ``build.log`` and ``bench.log``.
    """
    try:
        from cocotb_tools.runner import Icarus
    except ModuleNotFoundError as error:
        raise ToolError(
            "cocotb is not installed: install pllonn with its [verify] extra, under Python 3.14 "
            "or earlier, or use --engine rtl"
        ) from error
    # Set-up puts Icarus beside Python when it cannot be installed for the whole machine.
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if not shutil.which("iverilog", path=path):
        raise ToolError("Icarus Verilog is not installed: install iverilog, or use --engine rtl")
    folder = folder.resolve()
    results, log = folder / "results.xml", folder / "build.log"
    # Under pytest, cocotb's runner would judge the results itself, and exit.
    with patch.dict(os.environ, PATH=path, PYTEST_CURRENT_TEST=""):
        del os.environ["PYTEST_CURRENT_TEST"]
        runner = Icarus()
        try:
            runner.build(
                sources=sources,
                hdl_toplevel=top,
                # With -g2012, cocotb's default, combinational outputs can stay X after reset.
                build_args=["-g2005", *build_args],
                build_dir=folder,
                always=True,
                timescale=("1ns", "1ps"),
                log_file=log,
            )
            log = folder / "bench.log"
            runner.test(
                test_module=module,
                hdl_toplevel=top,
                build_dir=folder,
                extra_env=environment or {},
                test_filter=test_filter,
                results_xml=str(results),
                log_file=log,
            )
        except (RuntimeError, SystemExit) as error:
            raise ToolError(f"Icarus failed:\n{_tail(log)}") from error
    cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    if not cases or any(child.tag in ("failure", "error") for case in cases for child in case):
        raise ToolError(f"the bench {module} failed:\n{_tail(log)}")


def _tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-40:])
