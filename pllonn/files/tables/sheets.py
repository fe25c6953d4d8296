"""The one reader of tables, as programs, spreadsheets and people write them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.opening import Line, read_lines, refuse_by_suffix
from pllonn.files.tables.cells import COMMENT, find_separator, split_cells, to_number
from pllonn.files.tables.headers import Cells, Form, find_form
from pllonn.types import FilePath

Row = tuple[int, Cells]

MAX_CELLS = 80_000_000
# The start of a file, by which its form is judged.
_HEAD_ROWS, _HEAD_CHARACTERS = 1000, 100_000
_BLOCK_CELLS = 1 << 17
_NO_DATA = re.compile(rf'{COMMENT.pattern}|[\s,;|"]*$|```')
# 1,234 is a thousand and more in English, and a little over one in German.
_GROUPED = {mark: re.compile(rf"(?m)^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$") for mark in ",."}
_ONE_OR_TWO = re.compile(r"\s*-?(0|[1-9]\d*)(,\d+([eE][+-]?\d+)?)?[^\d,.]*")


@dataclass(frozen=True)
class Block:
    """Some rows of a table.

    Attributes:
        lines: The line number of each row. Empty lines and comments leave gaps.
        numbers: (rows, columns asked for), all finite.
        texts: The cells of each column that was asked for as text.
    """

    lines: Sequence[int]
    numbers: NDArray[np.float64]
    texts: list[list[str]]


class Sheet:
    """A table that is read once, from top to bottom, so it may be long or come from a pipe.

    ``lines`` stands in for ``read_lines(path)``, for a format with comments or marks of its own.

    Attributes:
        head: The first rows, without comments and empty rows. A format may delete rows of its
            own from them, such as a line of sizes, before it calls ``find_form``.
        comments: The comments so far, up to a thousand.
        quick: Whether rows of plain numbers may be read without ``split``.
    """

    def __init__(self, path: FilePath, lines: Iterable[Line] | None = None) -> None:
        refuse_by_suffix(path)
        self.path = path
        self.comments: dict[int, str] = {}
        self.quick = True
        self._decimal_comma = False
        self._lines = self._data(read_lines(path) if lines is None else lines)
        self._top: dict[int, str] = {}
        size = 0
        for line, text in islice(self._lines, _HEAD_ROWS):
            self._top[line] = text
            if (size := size + len(text)) > _HEAD_CHARACTERS and len(self._top) > 4:
                break
        if not self._top:
            raise InputError(f"{path}: is empty, or holds only comments")
        self._stated = re.match(r'"?sep=([^"\w])', self.comments.get(1, ""))
        sample = list(self._top.values())[-40:]
        self.separator = self._stated[1] if self._stated else find_separator(sample)
        self.head = [(line, self.split(text) or [""]) for line, text in self._top.items()]
        self.form = Form(0, max(len(cells) for _, cells in self.head), ())

    def _data(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line in lines:
            if line[1][:1].isdigit() or not _NO_DATA.match(line[1]):
                yield line
            elif len(self.comments) < _HEAD_ROWS and COMMENT.match(line[1]):
                self.comments[line[0]] = line[1]

    def split(self, text: str) -> Cells:
        return split_cells(text, self.separator)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}: line {line}: {message}")

    def find_form(
        self,
        header: bool | None = None,
        *,
        known: Callable[[Cells], object] | None = None,
        doubt: bool = True,
    ) -> Form:
        """Find the titles, the header and the kinds of column, and keep them as ``form``.

        Args:
            header: Whether the first row below any titles is a header, if the user has said.
            known: Recognises a header by its words, for tables whose data may be words too.
            doubt: Refuse a first row of 0, 1, ... Without it that row is data, and ``numbered``.
        """

        def remark(row: int) -> Cells:
            # numpy.savetxt writes its header as a comment.
            text = self.comments.get(self.head[row][0] - 1, "")
            return self.split(text.lstrip("# ")) if text.startswith("#") else []

        rows = [cells for _, cells in self.head]
        if rows:
            self.form = find_form(rows, header, known, remark, self.separator == " ")
        if self.form.start == len(rows):
            raise InputError(f"{self.path}: has no rows of data")
        if doubt:
            self.refuse_numbered()
        return self.form

    def refuse_numbered(self, always: bool = False) -> None:
        """pandas heads unnamed columns 0, 1, 2, ..., and does not part them with spaces."""
        line, cells = self.head[self.form.start]
        if self.form.numbered and (always or (cells[:2] == ["0", "1"] and self.separator != " ")):
            raise self.error(
                line,
                f"{', '.join(cells[:3])}{', ...' * (len(cells) > 3)} may number the columns or be "
                "data; give --header or --no-header",
            )

    def refuse_split_decimals(self, two: str = "put two names above them") -> None:
        """One column with decimal commas would pass for two. ``two`` says how to ask for two."""
        texts = {line: self._top[line] for line, _ in self.head[self.form.start :]}
        named = len(self.form.names or ()) > 1
        if self.separator != "," or self._stated or named:
            return
        if all(map(_ONE_OR_TWO.fullmatch, texts.values())):
            for line, text in texts.items():
                if "," in text:
                    raise self.error(
                        line,
                        f"{text.strip()} may be one number with a decimal comma, or two columns; "
                        f"for one, begin the file with the line 'sep=;', and for two, {two}",
                    )

    def _body(self) -> Iterator[Line]:
        top = ((line, self._top[line]) for line, _ in self.head[self.form.start :])
        return chain(top, self._lines)

    def rows(self) -> Iterator[Row]:
        """The cells of each row of data, however many it has."""
        return ((line, self.split(text)) for line, text in self._body())

    def blocks(
        self, numbers: Sequence[int], texts: Sequence[int] = (), rows: int | None = None
    ) -> Iterator[Block]:
        """These columns of the data, so many rows at a time. A missing text is empty."""
        body = self._body()
        while part := list(islice(body, rows or _BLOCK_CELLS // self.form.width + 1)):
            block = self._plain_block(part, numbers, texts) if self.quick else None
            if block is None:
                split = [(line, self.split(text)) for line, text in part]
                for line, cells in split:
                    if len(cells) > self.form.width:
                        raise self.error(line, f"has {len(cells)} values, not {self.form.width}")
                words = [[row[k] if k < len(row) else "" for _, row in split] for k in texts]
                block = Block([line for line, _ in part], self.numbers(split, numbers), words)
            yield block

    def read(self, numbers: Sequence[int], texts: Sequence[int] = ()) -> Block:
        """These columns of all the data."""
        lines: list[int] = []
        values, words = [], [list[str]() for _ in texts]
        for block in self.blocks(numbers, texts):
            lines += block.lines
            if len(lines) * (self.form.width + 8) > MAX_CELLS:
                raise InputError(f"{self.path}: is too large: a table may have {MAX_CELLS:,} cells")
            values.append(block.numbers)
            for column, more in zip(words, block.texts, strict=True):
                column += more
        return Block(lines, np.concatenate(values), words)

    def _plain_block(
        self, part: list[Line], numbers: Sequence[int], texts: Sequence[int]
    ) -> Block | None:
        """The quick way, for even rows of plain numbers."""
        lines, rows = [line for line, _ in part], [text for _, text in part]
        rows = [row.rstrip(self.separator) for row in rows]
        width, wanted = len(self.split(rows[0])), set(numbers)
        if not max([*numbers, *texts], default=0) < width <= self.form.width:
            return None
        kinds = [(str(k), float if k in wanted else object) for k in range(width)]
        mixed = len(wanted) < width
        if wanted.intersection(texts) or (mixed and any('"' in row for row in rows)):
            return None
        try:
            data: Any = np.loadtxt(
                rows,
                np.dtype(kinds if mixed else float),
                comments=None,
                delimiter=self.separator.strip(" ") or None,
                ndmin=1 if mixed else 2,
            )
        except ValueError:
            return None
        if mixed:
            values = np.array([data[str(k)] for k in numbers]).reshape(-1, len(rows)).T
        else:
            values = data.take(numbers, axis=1)
        words = [list(map(str.strip, data[str(k)])) for k in texts]
        return Block(lines, values, words) if np.isfinite(values).all() else None

    def numbers(self, rows: Sequence[Row], columns: Sequence[int]) -> NDArray[np.float64]:
        """The finite numbers in these columns of these rows."""
        cells = [row[k] if k < len(row) else "" for _, row in rows for k in columns]
        text = "\n".join(cells)
        try:
            plain = text.replace(",", ".").replace("_", "?").split("\n") if cells else []
            values = np.array(plain, float)
        except ValueError:
            values = np.array([to_number(cell) for cell in cells], float)
        if not (finite := np.isfinite(values)).all():
            row, column = divmod(at := int(finite.argmin()), len(columns))
            if not cells[at]:
                raise self.error(rows[row][0], f"has no value in column {columns[column] + 1}")
            kind = "a number" if to_number(cells[at]) is None else "finite"
            raise self.error(rows[row][0], f"{cells[at][:40]!r} is not {kind}")
        if "," in text and not self._decimal_comma:
            self._decimal_comma = "," in _GROUPED[","].sub("", text)
            self.quick = False
        mark = "." if self._decimal_comma else ","
        if mark in text and (found := _GROUPED[mark].search(text)):
            raise self.error(
                rows[text.count("\n", 0, found.start()) // len(columns)][0],
                f"{found[0]} may have decimals or thousands; write decimal points and no grouping",
            )
        return values.reshape(len(rows), len(columns))
