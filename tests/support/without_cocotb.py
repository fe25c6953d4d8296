"""A pytest plugin for a Python that cocotb refuses: tests that need cocotb are skipped."""

import re

import pytest

MISSING = re.compile(r"^E .*(No module named 'cocotb|cocotb\w* is not installed)", re.MULTILINE)


def skip_for_cocotb(report):
    if report.failed and MISSING.search(report.longreprtext):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, "cocotb is not installed")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skip_for_cocotb((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skip_for_cocotb((yield))
