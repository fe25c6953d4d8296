"""The graph formats that are not tables: those that networkx reads for us, and those we refuse."""

import io
import json
import re
from collections.abc import Iterable
from typing import Any

from pllonn.errors import InputError
from pllonn.files.graphs.columns import weight_column
from pllonn.files.opening import parsing, suffix_of, unread_format
from pllonn.files.tables.lines import Line
from pllonn.types import FilePath

MAX_CHARACTERS = 2**28
# networkx names a grid's nodes (0, 1), and writes them so between spaces.
TUPLE = re.compile(r"\((?:[^()]|\([^()]*\))*,[^()]*\)")

# Each format's suffixes, and how its text begins.
_READ = {
    "GraphML": (".graphml", r"\s*<[\s\S]*?(?<=<)graphml\b"),
    "GEXF": (".gexf", r"\s*<[\s\S]*?(?<=<)gexf\b"),
    "GML": (".gml", r"((#|Creator|Version).*\n|\s)*graph\s*\["),
    "JSON": (".json", r'\s*(\{\s*["}]|\[\s*[\[{])'),
    "Pajek": (".paj", r"(?i)(%.*\n|\s)*\*(network|vertices)\b"),
    "graph6": (".g6", r">>graph6<<"),
    "sparse6": (".s6", r">>sparse6<<"),
    "adjacency list": (".adjlist .multiline_adjlist", r"#.*\n# GMT .*\n#"),
}
_REFUSED = {
    "a DIMACS CNF formula": r"(?m)[\s\S]*?^\s*p\s+w?cnf\s+\d",
    "a QPLIB problem": r"(?im)[\s\S]*?^[LDCQ][CBMIG][NBLDCQ]\b.*\n\s*(min|max)imize",
    "a Graphviz graph": r"((//|#).*\n|\s)*(strict\s+)?(di)?graph\b[^\n{]*\n?\{\s",
    "a LEDA graph": r"(#.*\n|\s)*LEDA\.GRAPH",
    "a TSPLIB problem": r"(?m)[\s\S]*?^EDGE_WEIGHT_TYPE\s*:",
    "an LP or MPS model": r"(?im)(\\.*\n|\s)*(min|max)imi[sz]e\s+\w+:|NAME\b[\s\S]*?^ROWS$",
    "networkx's drawing of a graph in text": r"[╙╟]── ",
    "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table|svg)",
}


def document_format(path: FilePath, start: str) -> str | None:
    """The format that networkx should read, if any, from a file's name and first lines."""
    for name, (suffixes, opening) in _READ.items():
        if suffix_of(path) in suffixes.split() or re.match(opening, start):
            return name
    for name, opening in _REFUSED.items():
        if re.match(opening, start):
            raise unread_format(path, name)
    if _is_metis(path, start):
        raise unread_format(path, "a METIS graph")
    return None


def _is_metis(path: FilePath, start: str) -> bool:
    """Under a line of sizes, line i lists the neighbours of node i, which list i in turn."""
    lines = [line for line in start.rstrip().splitlines() if not line.startswith("%")]
    if len(lines) < 3 or not all(re.fullmatch(r"\s*(\d{1,9}\b\s*)*", line) for line in lines):
        return False
    size, *rows = ([int(word) for word in line.split()] for line in lines)
    if not 2 <= len(size) <= 4 or len(rows) > size[0]:
        return False
    # The third number's digits say whether nodes have sizes and weights, and edges weights.
    code, node_weights = (*size, 0)[2], (*size, 1, 1)[3]
    rows = [row[code // 100 + code // 10 % 10 * node_weights :: 1 + code % 10] for row in rows]
    pairs = {(i, j) for i, row in enumerate(rows, 1) for j in row if j <= len(rows)}
    if not all(i != j and (j, i) in pairs for i, j in pairs):
        return False
    if len(rows) == size[0]:
        return len(pairs) == 2 * size[1] > 0
    return len(pairs) > 8 or (suffix_of(path) == ".graph" and max(map(len, rows)) > 3)


def read_document(path: FilePath, name: str, lines: Iterable[Line]) -> tuple[Any, tuple[str, ...]]:
    """A networkx graph whose edges all have a ``weight``, and notes on where that came from."""
    text = io.StringIO()
    for _, line in lines:
        text.write(line + "\n")
        if text.tell() > MAX_CHARACTERS:
            raise InputError(f"{path}: is too large: {name} may have {MAX_CHARACTERS:,} characters")
    with parsing(path, f"a graph in the {name} format"):
        graph = _with_plain_labels(_parse(name, text.getvalue()))
        return graph, _choose_weights(graph)


def _parse(name: str, text: str) -> Any:
    import networkx as nx

    match name:
        case "GraphML":
            # networkx would read only the first.
            if re.search(r"</graph>\s*<graph\b", text):
                raise ValueError("it holds several graphs; save each by itself")
            return nx.parse_graphml(text)
        case "GEXF":
            return _by_label(nx.read_gexf(io.StringIO(text)))
        case "GML":
            return _by_label(nx.parse_gml(text, label=None))
        case "JSON":
            return _parse_json(json.loads(text))
        case "Pajek":
            return _parse_pajek(text)
        case "graph6" | "sparse6":
            if len(graphs := text.encode().split()) != 1:
                raise ValueError(f"it holds {len(graphs)} graphs; save each by itself")
            return (nx.from_graph6_bytes if name == "graph6" else nx.from_sparse6_bytes)(graphs[0])
    return _parse_adjacency_list(text)


def _parse_json(data: Any) -> Any:
    import networkx as nx

    for key in ("edges", "links"):
        if "nodes" in data and key in data:
            return nx.node_link_graph(data, edges=key)
    if "adjacency" in data:
        return nx.adjacency_graph(data)
    if "elements" in data:
        return nx.cytoscape_graph(data)
    raise ValueError("it is in none of networkx's node-link, adjacency and Cytoscape layouts")


def _parse_pajek(text: str) -> Any:
    import networkx as nx

    # networkx would take a second section's rows, or a list of neighbours, for plain edges.
    sections = re.findall(r"(?m)^\*(?!network)(\w+)[ \t]*(\d*)", text.lower())
    if [section for section, _ in sections[1:]] not in (["edges"], ["arcs"]):
        raise ValueError("it must have *Vertices and then either *Edges or *Arcs")
    graph = nx.parse_pajek([line for line in text.splitlines() if line.strip()[:1] not in "%"])
    if len(graph) != int(sections[0][1]):
        raise ValueError("each vertex needs a line and a name of its own")
    return graph


def _parse_adjacency_list(text: str) -> Any:
    import networkx as nx

    joined = TUPLE.sub(lambda name: name[0].replace(" ", "\0"), text)
    lines = [line for line in map(str.strip, joined.splitlines()) if line[:1] not in "#"]
    if "{" in text or all(line.split()[1:] == ["0"] for line in lines):
        # The dictionaries are read here, as networkx cannot read back numpy's numbers in them.
        rows = (re.sub(r"np\.\w+\(([^()]*)\)", r"\1", line) for line in lines)
        graph = nx.parse_multiline_adjlist(rows, create_using=nx.MultiDiGraph)
    else:
        graph = nx.parse_adjlist(lines, create_using=nx.MultiDiGraph)
        # networkx gives each node one line, so any other count means that names were split.
        if "\n# GMT " in text and len(graph) != len(lines):
            raise ValueError("its names have spaces in them, or lines are missing")
    return nx.relabel_nodes(graph, lambda name: name.replace("\0", " "))


def _by_label(graph: Any) -> Any:
    """Call nodes by their labels rather than their ids, if each has one of its own."""
    import networkx as nx

    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph


def _with_plain_labels(graph: Any) -> Any:
    import networkx as nx

    numbered = all(re.fullmatch(r"0|[1-9]\d{0,17}", str(node)) for node in graph)
    return nx.relabel_nodes(graph, int if numbered else str)


def _choose_weights(graph: Any) -> tuple[str, ...]:
    defaults = graph.graph.get("edge_default", {})
    edges = [data for *_, data in graph.edges(data=True)]
    keys = [str(key) for key in dict.fromkeys(key for data in (defaults, *edges) for key in data)]
    place = weight_column(keys)
    key = "weight" if place is None else keys[place]
    for data in edges:
        data["weight"] = data.get(key, defaults.get(key, 1))
    if place is None and set(keys) - {"id", "label", "source", "target", "key", "networkx_key"}:
        return ("no attribute of the edges is named weight, so every weight is 1",)
    return () if key.lower() == "weight" else (f"the attribute {key!r} was taken as the weight",)
