"""Patterns and probes from files and folders of every supported kind."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.patterns.contents import Contents, Request
from pllonn.files.patterns.folders import Paths, find_files
from pllonn.files.patterns.fonts import expand_ranges, is_font
from pllonn.files.patterns.kinds import read_file
from pllonn.files.patterns.labels import read_labels
from pllonn.patterns import Patterns, describe_shape
from pllonn.patterns.pictures import Fitting, MaskFitting
from pllonn.types import Bits, FilePath, Shape, Spins

if TYPE_CHECKING:
    from pllonn.network import Network

MAX_TOTAL_PIXELS = 2**27


def read_patterns(
    paths: Paths,
    *,
    chars: str | None = None,
    fitting: Fitting | None = None,
    shape: Shape | None = None,
    header: bool | None = None,
    labels: FilePath | None = None,
    greys: bool = False,
) -> Patterns:
    """Read pictures, fonts, arrays, tables, text grids, and folders of them.

    Args:
        chars: The characters to take from a font, such as ``A-Z``.
        fitting: How to scale and threshold pictures.
        shape: The (height, width) that the patterns have, before any scaling. It gives flat
            patterns a shape, and settles whether a table is one picture or a pattern on each row.
        header: Whether a table's first row names its columns, if its look does not tell.
        labels: A file with the class of each pattern.
        greys: Take arrays and tables of grey pictures without a threshold, as picture files are.
    """
    fitting = fitting or Fitting()
    if shape and fitting.shape not in (None, shape):
        fitting = replace(fitting, source_shape=shape)
    request = Request(fitting, fitting.shape or shape, header, greys=greys)
    patterns = _gather(paths, request, chars, whole=True)
    return replace(patterns, classes=read_labels(labels, patterns.names)) if labels else patterns


def read_probes(
    paths: Paths, network: "Network", *, chars: str | None = None, header: bool | None = None
) -> Patterns:
    """Read probes by the steps that made the network's patterns. A font gives its characters."""
    return _gather(paths, _request_for(network, header), chars)


def read_mask(path: FilePath, network: "Network", probes: int, *, header: bool | None) -> Bits:
    """True where the file's one pattern, or its pattern for each probe, is black."""
    # The probes' threshold would not suit a mask, whose levels are only two.
    fitting = MaskFitting(network.fitting.shape, source_shape=network.fitting.source_shape)
    masks = _gather(path, replace(_request_for(network, header), fitting=fitting), None)
    if len(masks) not in (1, probes):
        raise InputError(f"{path}: holds {len(masks)} masks for {probes} probes")
    if masks.unknown is not None:
        raise InputError(f"{path}: a mask is black, or 1, where pixels are unknown, and has no NaN")
    return masks.spins > 0


def read_test_set(
    path: FilePath,
    network: "Network",
    *,
    header: bool | None = None,
    labels: FilePath | None = None,
) -> dict[str, NDArray]:
    """The probes of each right answer, which a subfolder, a file's name or a label gives."""
    if labels:
        probes = read_probes(path, network, header=header)
        return replace(probes, classes=read_labels(labels, probes.names)).by_class()
    files = [file for file, _ in find_files(path)]
    contents, shape = _read_all(files, _request_for(network, header))
    known = {name.casefold() for name in (*network.names, *filter(None, network.classes))}
    answers: list[str] = []
    for content in contents:
        first, *below = content.path.relative_to(path).parts or [""]
        place = first if below else content.stem
        own = [label or place for label in content.classes or content.labels or ()]
        named = below or place.casefold() in known or known.isdisjoint(map(str.casefold, own))
        answers += [place] * len(content.values) if not own or (first and named) else own
    spins, unknown = _spins(contents)
    return Patterns(spins, tuple(answers), shape, unknown=unknown).by_class()


def _request_for(network: "Network", header: bool | None) -> Request:
    stored = (name for name in (*network.names, *network.classes) if name and len(name) == 1)
    chars = "".join(dict.fromkeys(stored))
    request = Request(network.fitting, network.shape, header, chars, stored_chars=chars)
    return replace(request, greys=network.classifies, partial=True)


def _gather(paths: Paths, request: Request, chars: str | None, whole: bool = False) -> Patterns:
    files = find_files(paths)
    if chars:
        if not any(is_font(file) for file, _ in files):
            raise InputError("--chars picks characters from a font, but none was given")
        request = replace(request, chars=expand_ranges(chars))
    contents, shape = _read_all([file for file, _ in files], request)
    classes = _classes(contents, [folder for _, folder in files])
    notes = tuple(content.note for content in contents if content.note)
    spins, unknown = _spins(contents)
    if whole and unknown is not None:
        partial = next(content.path for content in contents if not content.values.all())
        raise InputError(f"{partial}: has unknown pixels, NaN or '?', which only a probe may have")
    source, *others = {content.source_shape for content in contents}
    # Rows as long as a finished pattern must go on being read as flat patterns.
    if others or source == shape or (source and source[1] == math.prod(shape)):
        source = None
    fitting = request.fitting
    if fitting.shape and not fitting.source_shape:
        fitting = replace(fitting, source_shape=source)
    return Patterns(spins, _distinct_names(contents), shape, classes, notes, unknown, fitting)


def _read_all(files: list[Path], request: Request) -> tuple[list[Contents], Shape]:
    request = replace(request, alone=len(files) == 1)
    contents, total = [], 0
    for file in files:
        contents.append(content := read_file(file, request))
        if (total := total + content.values.size) > MAX_TOTAL_PIXELS:
            raise InputError(f"{file}: takes the patterns past {MAX_TOTAL_PIXELS:,} pixels in all")
    if shape := request.shape:
        expected = f"the network takes {describe_shape(shape)}"
    else:
        model = next((content for content in contents if content.shape[0] > 1), contents[0])
        shape, expected = model.shape, f"{model.path} is {describe_shape(model.shape)}"
    for content in contents:
        flat = 1 in (content.shape[0], shape[0])
        if content.shape != shape and not (flat and math.prod(content.shape) == math.prod(shape)):
            raise InputError(
                f"{content.path}: is {describe_shape(content.shape)}, but {expected}; "
                "`train --size WxH` scales pictures"
            )
    return contents, shape


def _spins(contents: list[Contents]) -> tuple[Spins, Bits | None]:
    """Every pattern, with white for an unknown pixel, and which those are if there are any."""
    values = np.concatenate([each.values.reshape(len(each.values), -1) for each in contents])
    return (values, None) if values.all() else (values - (values == 0), values == 0)


def _classes(contents: list[Contents], folders: list[str | None]) -> tuple[str | None, ...]:
    """A file's own classes, or else its class folder, or else the names of rows if they repeat."""
    labels = [label for content in contents for label in content.labels or () if label]
    repeated = len(set(labels)) < len(labels)
    classes: list[str | None] = []
    for content, folder in zip(contents, folders, strict=True):
        own = content.classes or (content.labels if repeated and not folder else None)
        classes += [each or folder for each in own or [""] * len(content.values)]
    return tuple(classes)


def _distinct_names(contents: list[Contents]) -> tuple[str, ...]:
    """Tell equal names apart by their folder or file, and failing that by a number."""
    named = [(name, content) for content in contents for name in content.names()]
    owners = Counter(name for name, _ in {(name, content.path) for name, content in named})
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for name, content in named:
        if owners[name] > 1:
            place = content.stem if content.labels else content.path.absolute().parent.name
            name = f"{place}/{name}"
        distinct = name
        while distinct in names:
            seen[name] += 1
            distinct = f"{name}-{seen[name] + 1}"
        names[distinct] = None
    return tuple(names)
