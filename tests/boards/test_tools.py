"""Starting the YoWASP tools."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pllonn.hdl.backend.tools import run_tool


@pytest.mark.slow
def test_a_tool_that_several_start_at_once_is_compiled_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path / "cache"))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: run_tool("icepll", ["-o", "48"], tmp_path), range(3)))
    assert capsys.readouterr().err.count("Preparing to run") == 1
