import pytest
from PIL import Image

from pllonn import train


@pytest.fixture
def graph(tmp_path):
    (path := tmp_path / "graph.txt").write_text("3 2\n1 2 5\n2 3 -7\n")
    return path


@pytest.mark.parametrize("rows", [("1 2 5", "2 3 -7"), ("2 3 -7", "1 2 5")])
def test_maxcut(cli, graph, rows):
    graph.write_text("\n".join(["3 2", *rows]))
    found = cli.json("maxcut", graph, "--runs", 7, "--periods", 20, "--seed", 3)
    assert (found["cut"], found["side"], found["nodes"]) == (5, [1, -1, -1], [1, 2, 3])
    assert (found["runs"], found["periods"], found["seed"], found["clocks"]) == (7, 20, 3, None)
    assert cli("maxcut", graph).stdout.startswith("Cut: 5\n")


def test_qubo(cli, tmp_path):
    (path := tmp_path / "q.sparse").write_text("4 6\n1 1 -3\n2 2 -2\n3 3 1\n4 4 2\n1 2 2\n1 3 -1\n")
    least, most = cli.json("qubo", path), cli.json("qubo", path, "--maximise")
    assert (least["value"], least["x"]) == (-4, [1, 0, 1, 0])
    assert (most["value"], most["x"]) == (3, [0, 0, 1, 1])


def test_outputs(cli, graph, tmp_path):
    graph.write_text("from,to,weight\n=a,b,5\nb,c,-7\n")
    cli("maxcut", graph, "-o", tmp_path / "sides.csv", "--plot", tmp_path / "cut.png")
    assert (tmp_path / "sides.csv").read_text() == "node,side\n'=a,1\nb,-1\nc,-1\n"
    with Image.open(tmp_path / "cut.png") as picture:
        assert picture.width > 500


def test_rounding_is_noted(cli, graph):
    result = cli("maxcut", graph, "--weight-bits", 3)
    assert "rounded to fit 3 bits" in result.stderr and "Cut: 5" in result.stdout


def test_refusals_lose_nothing(cli, graph, tmp_path):
    before, plot = graph.read_text(), tmp_path / "cut.png"
    assert "is an input" in cli.error("maxcut", graph, "-o", graph)
    assert "of its own" in cli.error("maxcut", graph, "-o", plot, "--plot", plot)
    assert "must end in" in cli.error("maxcut", graph, "--plot", tmp_path / "cut.doc")
    assert "cannot be traced" in cli.error("maxcut", graph, "--plot", plot, "--restarts", 2)
    assert graph.read_text() == before and list(tmp_path.iterdir()) == [graph]


@pytest.mark.parametrize(
    ("text", "headed", "bare"),
    [("0,1,2\n0,3,4\n1,3,1\n3,4,2\n4,5,1\n", 8, 9), ("0,1\n1,2\n2,3\n3,4\n", 3, 4)],
)
def test_numbered_columns_need_the_header_option(cli, graph, text, headed, bare):
    graph.write_text(text)
    assert "--header or --no-header" in cli.error("maxcut", graph)
    assert cli.json("maxcut", graph, "--header")["cut"] == headed
    assert cli.json("maxcut", graph, "--no-header")["cut"] == bare


def test_or_library_problems_are_chosen_and_maximised(cli, graph):
    graph.write_text("2\n2 3\n1 1 5\n1 2 -4\n2 2 3\n3 2\n1 3 6\n3 3 -2\n")
    assert "--problem 1 to 2" in cli.error("qubo", graph)
    assert "--problem 1 to 2" in cli.error("qubo", graph, "--problem", 3)
    assert [cli.json("qubo", graph, "--problem", k)["value"] for k in (1, 2)] == [5, 10]
    assert cli.json("qubo", graph, "--problem", 2, "--minimise")["value"] == -2


@pytest.mark.parametrize(
    ("name", "options", "value", "counted"),
    [
        ("q.sparse", (), -9, "twice"),
        ("q.sparse", ("--off-diagonal", "once"), -4, "once"),
        ("q.bq", (), -4, "once"),
        ("q.bq", ("--off-diagonal", "twice"), -9, "twice"),
    ],
)
def test_a_qubo_says_how_its_terms_were_counted(cli, tmp_path, name, options, value, counted):
    (path := tmp_path / name).write_text("2 2\n1 1 1\n1 2 -5\n")
    found = cli.json("qubo", path, *options)
    assert (found["value"], found["off_diagonal"]) == (value, counted)
    assert f"counts {counted}" in cli("qubo", path, *options).stderr


def test_a_target_stops_the_search(cli, graph):
    met, missed = (cli.json("maxcut", graph, "--target", target) for target in (5, 6))
    assert (met["cut"], met["reached"], met["runs"], missed["reached"]) == (5, True, 1, False)
    assert "no run reached the target" in cli("maxcut", graph, "--target", 6).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("option", "engine"), [("--maxcut", "rtl"), ("--qubo", "icarus")])
def test_verify_checks_the_annealer(cli, graph, option, engine):
    found = cli.json("verify", option, graph, "--engine", engine, "--periods", 10, "--probes", 2)
    assert found == {"equal": True, "engine": engine, "neurons": 3, "ticks": 32}
    assert "no settings but" in cli.error("verify", option, graph, "--kp", 0.5)


@pytest.mark.slow
def test_verify_anneals_a_network_on_a_core_that_cannot_recall(cli, tmp_path):
    train([[1, -1, 1, 1]], rule="hebb").save(net := tmp_path / "net.npz")
    assert cli.json("verify", net, "--build", "ising", "--periods", 4)["ticks"] == 10
