import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from pllonn.scripts.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(pytestconfig):
    """Compiled simulators stay in pytest's cache, which all workers share, not in the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLLONN_CACHE", str(pytestconfig.cache.mkdir("simulators")))
        yield


class Cli:
    """Runs `pllonn ...` in this process. A traceback fails the test."""

    def invoke(self, *args):
        return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)

    def __call__(self, *args):
        result = self.invoke(*args)
        assert result.exit_code == 0, result.output
        return result

    def json(self, *args):
        return json.loads(self(*args, "--json").stdout)

    def error(self, *args):
        result = self.invoke(*args)
        assert result.exit_code != 0, result.output
        return result.stderr


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def outside_data():
    """Benchmark data that is not part of the project; tests that use it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no outside data")
    return folder
