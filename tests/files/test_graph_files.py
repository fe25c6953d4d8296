import gzip
import json

import networkx as nx
import numpy as np
import openpyxl
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pllonn import read_graph, read_qubo
from pllonn.errors import InputError

MATRIX = np.array([[0, 5, 0, 2], [5, 0, -7, 0], [0, -7, 0, 1.5], [2, 0, 1.5, 0]])
ROWS = "1 2 5\n2 3 -7\n3 4 1.5\n1 4 2\n"
CSV = ROWS.replace(" ", ",")


@pytest.fixture
def file(tmp_path):
    def write(text, name="graph.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def adjacency(graph):
    return graph.couplings().toarray().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "4 4\n" + ROWS,
        "4 4 \r\n" + ROWS.replace("\n", "\r\n").rstrip(),
        "\ufeff# a comment\n\n4\t4\n" + ROWS.replace(" ", "\t", 3) + "\n\n",
        "My graph\n4,4,\n" + CSV,
        "4 4\nsource target weight\n" + ROWS,
        "4 4\n0 1 5\n1 2 -7\n2 3 1.5\n0 3 2\n",
        "4 5\n" + ROWS + "1 3 0\n",
        "4 4\n" + ROWS.replace("1.5", "1,5"),
        ROWS,
        "4\n0 5 0 2\n5 0 -7 0\n0 -7 0 1.5\n2 0 1.5 0\n",
        " 1\n 4 4\n" + ROWS,
        "p edge 4 8\nn 1 7\nn 2 3\n" + "".join(f"e {row}\n" for row in ROWS.splitlines()),
        "# weight of edges\n" + ROWS,
        "Unnamed: 0,a,b,c\n0,1,2,5\n1,2,3,-7\n2,3,4,1.5\n3,1,4,2\n",
        ROWS.replace("1 2 5", "1.0e+00 2.0e+00 5.0e+00  # heavy"),
        "Source,Target,Weight\n" + CSV,
        "Exported on 3 May\n\nfirst,second,strength\n" + CSV,
        'from;to;"weight (kg)"\n' + ROWS.replace(" ", ";").replace(".", ","),
        "weight,u,v\n5,1,2\n-7,2,3\n1.5,3,4\n2,1,4\n",
        ",source,target,weight\n0,1,2,5\n1,2,3,-7\n2,3,4,1.5\n3,1,4,2\n",
        "Source,Target,Weight,Label\n1,2,5,a\n2,3,-7,\n3,4,1.5,b\n1,4,2,\n",
        ",a,b,c\n0,1,2,5\n1,2,3,-7\n2,3,4,1.5\n3,1,4,2\n",
        ",0,1,2\n0,1,2,5\n1,2,3,-7\n2,3,4,1.5\n3,1,4,2\n",
        "weight,a,b\n5,1,2\n-7,2,3\n1.5,3,4\n2,1,4\n",
        "row,source_id,target_id,cost,weight\n1,1,2,9,5\n2,2,3,9,-7\n3,3,4,9,1.5\n4,1,4,9,2\n",
        "c a remark\n" * 120 + "p edge 4 4\nc edges, in order\n" + ROWS,
        "%MatrixMarket matrix coordinate real symmetric\n4 4 4\n2 1 5\n3 2 -7\n4 3 1.5\n4 1 2\n",
        "u,v,w,x\n0,5,0,2\n5,0,-7,0\n0,-7,0,1.5\n2,0,1.5,0\n",
        "1;2;5,000\n2;3;-7\n3;4;1,5\n1;4;2\n",
        '# tags\n"#a",#b,5\n"#b",#c,-7\n"#c",#d,1.5\n"#a",#d,2\n',
        "\u00e9,b,5\nb,c,-7\nc,d,1.5\ne\u0301,d,2\n",
        "a,b,5\nb,New York,-7\nNew York,d,1.5\na,d,2\n",
        "one,other,strength\na,b,5\nb,c,-7\nc,d,1.5\na,d,2\n",
        "c DIMACS\np edge 4 4\n" + "".join(f"e {row}\n" for row in ROWS.splitlines()),
        ROWS + "2 1 5\n3 2 -7\n4 3 1.5\n4 1 2\n",
        ROWS.replace("1 2 5", "1 2 2\n2 1 3\n3 3 9"),
        "0,5,0,2\n5,0,-7,0\n0,-7,0,1.5\n2,0,1.5,0\n",
        ",a,b,c,d\na,0,5,0,2\nb,0,0,-7,0\nc,0,0,0,1.5\nd,0,0,0,0\n",
    ],
)
def test_every_spelling_gives_the_same_graph(file, text):
    assert adjacency(read_graph(file(text))) == MATRIX.tolist()


def test_files_that_libraries_write(tmp_path):
    nx.write_edgelist(nx.from_numpy_array(MATRIX), tmp_path / "nx.edges")
    np.save(tmp_path / "dense.npy", MATRIX)
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(MATRIX))
    scipy.io.mmwrite(tmp_path / "market.mtx", sparse.coo_array(MATRIX), symmetry="symmetric")
    np.savez(tmp_path / "named.npz", adjacency=MATRIX)
    np.savetxt(tmp_path / "dense.txt.gz", MATRIX)
    np.savetxt(tmp_path / "edges.txt", np.loadtxt(ROWS.splitlines()))
    scipy.io.savemat(tmp_path / "dense.mat", {"A": MATRIX})
    scipy.io.savemat(tmp_path / "sparse.mat", {"A": sparse.csc_array(MATRIX)})
    (tmp_path / "sized.gz").write_bytes(gzip.compress(f"4 4\n{ROWS}".encode()))
    book = openpyxl.Workbook()
    for row in [("source", "target", "weight"), *np.loadtxt(ROWS.splitlines()).tolist()]:
        book.active.append(row)
    book.save(tmp_path / "edges.xlsx")
    assert [adjacency(read_graph(path)) for path in tmp_path.iterdir()] == [MATRIX.tolist()] * 11


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


WEIGHTED_WRITERS = [
    nx.write_edgelist,
    nx.write_weighted_edgelist,
    nx.write_multiline_adjlist,
    nx.write_gml,
    nx.write_graphml,
    nx.write_gexf,
    nx.write_pajek,
    *map(as_json, (nx.node_link_data, nx.adjacency_data, nx.cytoscape_data)),
]


def named_edges(graph):
    ends = [[str(graph.labels[node]) for node in nodes] for nodes in graph.edges.coords]
    return dict(zip(map(frozenset, zip(*ends, strict=True)), graph.edges.data, strict=True))


@pytest.mark.parametrize("names", [range(4), ["Oslo", "Köln", "c", "p"]])
@pytest.mark.parametrize("write", WEIGHTED_WRITERS)
def test_what_networkx_writes_is_known_by_its_content(tmp_path, write, names):
    graph = nx.from_numpy_array(MATRIX, nodelist=list(names))
    write(graph, tmp_path / "saved")
    assert named_edges(read_graph(tmp_path / "saved")) == {
        frozenset((str(a), str(b))): weight for a, b, weight in graph.edges(data="weight")
    }


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.grid_2d_graph(2, 4), nx.star_graph(3)])
@pytest.mark.parametrize(
    "write", [*WEIGHTED_WRITERS[:6], nx.write_adjlist, nx.write_graph6, nx.write_sparse6]
)
def test_what_networkx_writes_without_weights(tmp_path, write, graph):
    write(graph, tmp_path / "saved")
    found = read_graph(tmp_path / "saved").couplings()
    assert nx.is_isomorphic(nx.from_scipy_sparse_array(found), graph) and found.max() == 1


def test_an_attribute_stands_for_the_weight(file):
    found = read_graph(
        file("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 6 ] ]")
    )
    assert found.edges.sum() == 6 and "'value' was taken as the weight" in found.notes[0]


def test_names_that_an_adjacency_list_splits_are_refused(tmp_path):
    nx.write_adjlist(nx.path_graph(["New York", "Rome", "Lima"]), tmp_path / "saved")
    with pytest.raises(InputError, match=r"adjacency list.*spaces"):
        read_graph(tmp_path / "saved")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_names_survive_any_usual_encoding(tmp_path, encoding):
    (path := tmp_path / "edges.csv").write_text("from,to\nRené,Renè\nRenè,Zoë\n", encoding)
    assert list(read_graph(path).labels) == ["René", "Renè", "Zoë"]


def test_the_largest_qubo_is_named(file):
    assert len(read_qubo(file("32768 1\n1 2 1\n")).labels) == 32768
    with pytest.raises(InputError, match=r"1 to 32,768 nodes .* not 32,769"):
        read_qubo(file("32769 1\n1 2 1\n"))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("5 1\n1 2 3\n", [1, 2, 3, 4, 5]),
        ("3 0\n", [1, 2, 3]),
        ("2024\nsource,target\n1,2\n2,3\n", [1, 2, 3]),
        ("5 2\n1,2,3\n2,3,1\n", [1, 2, 3, 4, 5]),
        (",a,b,c,note\na,0,1,2,ok\nb,1,0,3,ok\nc,2,3,0,ok\n", ["a", "b", "c"]),
        ('"","V1","V2"\n"1",70,80\n"2",80,90\n"3",70,90\n', [70, 80, 90]),
        ("id,a,b\n1,70,80\n2,80,90\n3,70,90\n", [70, 80, 90]),
        ("source,target\nHub,Unit #2\nHub,Unit #3\n", ["Hub", "Unit #2", "Unit #3"]),
        ("source,target\nu,v\nv,source\n", ["u", "v", "source"]),
        (",u,v,w\nu,0,1,2\nv,1,0,3\nw,2,3,0\n", ["u", "v", "w"]),
        (",0,1,2\n0,0,1,2\n1,1,0,3\n2,2,3,0\n", [0, 1, 2]),
        ("p,q,r,s\n" + "1,1,1,1\n" * 4, ["p", "q", "r", "s"]),
        ("A matrix\n" + "1,1,1,1\n" * 4, [1, 2, 3, 4]),
        ("4 2\n2 3\n1 4\n9 9\n", list(range(1, 10))),
        ("u,v\n0,1\n1,3\n", [0, 1, 2, 3]),
        ("1000,70,1\n70,90210,1\n", [70, 1000, 90210]),
        ("a b\nb i\ni j\nj a\n", ["a", "b", "i", "j"]),
        ("u,v\n9007199254740993,1\n1,9007199254740992\n", [1, 2**53, 2**53 + 1]),
        ("p qubo 0 3 1 1\nc-----\n1 1 2\n1 2 4\n", [0, 1, 2]),
        ("b a\na c\n", ["b", "a", "c"]),
        ("source,target\nb,a\na,c\n", ["b", "a", "c"]),
    ],
)
def test_nodes(file, text, labels):
    assert list(read_graph(file(text)).labels) == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("source,target,weight\n1,2,0,5\n", "line 2: 4 values, but the heading names 3"),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', "line 2: 3 values, but the heading names 2"),
        ("a,b\n1,a\n2,3\n3,1\n", "line 1: this may be an edge or a heading"),
        ("u v\nv w\nw u\n", "line 1: this may be an edge or a heading"),
        ("a,b,5\n1,2,3\n2,3,4\n3,4,1\n4,5,1\n", "line 1: this may be an edge or a heading"),
        (",0,1\n0,0,1\n1,1,2\n", "may be a 2×2 matrix or a list"),
        ("1,2,3,4\n" * 9, "4 values, not two nodes and a weight"),
        ("5\n" + "1 1 1 1\n" * 4, "line 1: 5 rows are announced, but 4 follow"),
        ("1\n2 1\n1 2 3\n2 2 1\n", "line 4: there are more rows than were announced"),
        ("p qubo 0 2 1 1\n1 1 3\n1 2 1\n", "line 3: '2' is not among the nodes, 0 to 1"),
        ("c SAT\np cnf 3 2\n1 2 0\n2 3 0\n", "DIMACS CNF"),
        ("NAME\nQBN\nminimize\n2\n1\n2 1 4\n", "QPLIB"),
        ("strict graph {\n0 -- 1;\n}\n", "Graphviz"),
        ("*Vertices 3\n1 a\n2 b\n3 c\n*Edgeslist\n1 2 3\n", "Pajek"),
        ('{"0": {"1": {}}}', "JSON"),
        ("graph [ node [ id 0 ", "GML"),
        ("%%MatrixMarket matrix coordinate real general\n4 4 2\n2 4 1\n4 2 3\n", "nodes 2 and 4"),
        ("0,1,2\n1,2,5\n2,3,7\n3,4,1\n4,1,2\n", "line 1: .* --header or --no-header"),
        ("0,1,2\n0,4,2\n4,0,3\n2,3,0\n", "--header or --no-header"),
        ("1,2,3\n0,4,2\n4,0,3\n2,3,0\n", "--header or --no-header"),
        ("New York Rome {}\nRome Lima {}\nLima Oslo {}\n", "line 1: put quotes around"),
        ("0,0,0\n1,0,0\n2,3,0\n", "may be a 3×3 matrix or a list"),
        ("just some words here\n", "not two nodes and a weight"),
        ("3 2\n1 2 5\n2 3 x\n", "line 3: 'x' is not a number"),
        ("3 2\n1 2 x\n2 3 1\n", "line 2: 'x' is not a number"),
        ("3 2\nx 2 1\n2 3 1\n", "line 2"),
        ("3 2\n1 2 5\n2 3 nan\n", "line 3: 'nan' is not finite"),
        ("3 2\n1 2 5\n2 4 1\n", "line 3: '4' is not among the nodes, 1 to 3"),
        ("3 2\n1 3 5\n0 2 1\n", "line 3: '0' is not among the nodes"),
        ("3 2\n1 2 5\n2 2.5 1\n", "line 3: '2.5' is not among the nodes"),
        ("3 2\n1 2 5\n2 3\n", "line 3: has no value in column 3"),
        ("3 3\n1 2 5\n2 3 1\n", "line 1: 3 rows are announced, but 2 follow"),
        ("3 1\n1 2 5\n2 3 1\n", "line 1: 1 rows are announced, but 2 follow"),
        ("99999999999 1\n1 2 5\n", "line 1: there may be 1 to 32,768 nodes"),
        ("l,2,5\n2,3,1\n3,4,1\n1,4,1\n", "line 1"),
        ("1,2,5\n2,3,1\n3,4o,1\n1,4,1\n", "line 3: '4o' is not a node"),
        ("a,b,x\nb,c,1\na,c,1\n", "line 1: this may be an edge or a heading"),
        ("1,2,5\n2,,1\n3,4,1\n1,4,1\n", "line 2: a node is missing"),
        ("1;2;1,250\n2;3;1\n", "line 1: 1,250 may have decimals or thousands"),
        ("1;2;0,5\n2;3;1.250\n", "line 2: 1.250 may have decimals or thousands"),
        ("1,2,1\n#N/A,3,1\n2,3,4\n1,4,1\n", "line 2: '#N/A' is not a node"),
        ("person,friend\nann,bo\nbo,cy\n", "line 1: this may be an edge or a heading"),
        ("u,v,w\n3,2,\n2,3,1\n1,3,1\n", "line 2: has no value"),
        ("u,v,w\nann,#b,1\n#b,cy,1\n", "line 3 may be a comment or an edge"),
        ("4 3\n1 2\n2 3\n1 4\n", "line 1 may be an edge, or the numbers"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "line 1 may be an edge, .* --layout biqmac"),
        ("4 9\n1 2\n2 3\n1 4\n", "line 1 may be an edge, or the numbers"),
        ("0,1,1\n1,0,1\n1,1,0\n", "may be a 3×3 matrix or a list"),
        ("0,1,0,0\n2,0,0,0\n0,0,0,1\n0,0,1,0\n", "needs an undirected graph"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "whole Matrix Market"),
    ],
)
def test_a_malformed_file_names_the_cause(file, text, message):
    with pytest.raises(InputError, match=f"graph.txt: .*{message}"):
        read_graph(file(text))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("source,target,year\n1,2,1999\n", "'year' was taken as the weight"),
        ("source,target,count,year\n1,2,3,1999\n", "every weight is 1"),
        ("Source,Target,Id\n1,2,0\n", "every weight is 1"),
        ("Oslo,Bern,1\nOSLO,Rome,1\n", "'Oslo' and 'OSLO' do, are separate"),
        ("1 2 4\n2 1 4\n", "counts once"),
        ("1 2 4\n1 2 4\n", "weights were added"),
        ("1 1 4\n1 2 4\n", "to itself"),
    ],
)
def test_a_reading_that_may_surprise_is_noted(file, text, note):
    (noted,) = read_graph(file(text)).notes
    assert note in noted


def test_what_is_no_matrix_of_bits_is_refused(file, tmp_path):
    np.save(tmp_path / "edges.npy", [[0, 1, 2], [1, 2, 3], [2, 3, 1], [3, 0, 1]])
    with pytest.raises(InputError, match="must be square"):
        read_graph(tmp_path / "edges.npy")
    with pytest.raises(InputError, match="spins, not bits"):
        read_qubo(file("# vartype=SPIN\n0 0 1.0\n0 1 3.0\n"))


def test_layout_settles_what_is_ambiguous(file):
    path = file("4 3\n1 2\n2 3\n1 4\n")
    assert [read_graph(path, layout).edges.nnz for layout in ("biqmac", "list")] == [3, 4]
    assert read_graph(file("0,1,1\n1,0,1\n1,1,0\n"), "matrix").edges.nnz == 3
    assert read_graph(file("0,1,2\n1,2,5\n"), header=False).edges.sum() == 7


@pytest.mark.parametrize(
    "text",
    [
        "2 3\n1 1 -3\n1 2 4\n2 2 1\n",
        "2 4\n1 1 -3\n1 2 4\n2 1 4\n2 2 1\n",
        "i,j,value\n1,1,-3\n1,2,8\n2,2,1\n",
        "c qbsolv\np qubo 0 2 2 1\n0 0 -3\n1 1 1\nc couplers\n0 1 8\n",
        "-3,4\n4,1\n",
        "-3 8\n0 1\n",
    ],
)
def test_each_qubo_convention(file, text):
    problem = read_qubo(file(text))
    assert [problem.value(x) for x in ([1, 0], [0, 1], [1, 1])] == [-3, 1, 6]


@given(
    edges=st.dictionaries(
        st.tuples(st.integers(1, 4), st.integers(5, 9)), st.integers(-99, 99), min_size=1
    ),
    separator=st.sampled_from([" ", "  ", "\t", ",", ", ", ";"]),
    ending=st.sampled_from(["\n", "\r\n", " \n", "\n\n"]),
)
def test_any_sized_list_reads_back(tmp_path_factory, edges, separator, ending):
    rows = [(9, len(edges)), *((*pair, weight) for pair, weight in edges.items())]
    path = tmp_path_factory.mktemp("graphs") / "g.0"
    path.write_bytes(ending.join(separator.join(map(str, row)) for row in rows).encode())
    found = read_graph(path).edges.todok()
    assert {(i + 1, j + 1): w for (i, j), w in found.items()} == {
        pair: weight for pair, weight in edges.items() if weight
    }
