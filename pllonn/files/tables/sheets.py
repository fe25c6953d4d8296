"""The one reader of tables, as programs, spreadsheets and people write them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from pllonn.errors import InputError
from pllonn.files.opening import refuse_by_suffix
from pllonn.files.tables.cells import COMMENT, Cells, find_separator, split_cells, to_number
from pllonn.files.tables.headers import Form, find_form
from pllonn.files.tables.lines import Line, read_lines
from pllonn.types import FilePath

Row = tuple[int, Cells]
Columns = Sequence[int]

# The start of a file, by which its form is judged.
_HEAD_ROWS, _HEAD_CHARACTERS = 1000, 100_000
_BLOCK_CELLS = 1 << 17
_NO_DATA = re.compile(rf'{COMMENT.pattern}|[\s,;|"]*$|```')
_OPEN_QUOTE = re.compile(r'(^|[,;|\t])"([^"]|"")*$')
# 1,234 is a thousand and more in English, and a little over one in German.
_GROUPED = {mark: re.compile(rf"(?m)^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$") for mark in ",."}
_ONE_OR_TWO = re.compile(r"\s*-?(0|[1-9]\d*)(,\d+([eE][+-]?\d+)?)?[^\d,.]*")


@dataclass(frozen=True)
class Block:
    """Some rows of a table.

    Attributes:
        lines: The line number of each row. Empty lines and comments leave gaps.
        numbers: (rows, columns asked for), all finite unless they may be unknown.
        texts: The cells of each column that was asked for as text.
    """

    lines: NDArray[np.int32]
    numbers: NDArray
    texts: list[Cells]


class Sheet:
    """A table that is read once, from top to bottom, so it may be long or come from a pipe.

    ``lines`` stands in for ``read_lines(path)``, for a format with comments or marks of its own.
    With ``unknown``, a number may be ``?`` or NaN, and both are read as NaN.

    Attributes:
        head: The first rows, without comments and empty rows. A format may delete rows of its
            own from them, such as a line of sizes, before it calls ``find_form``.
        comments: The comments so far, up to a thousand.
        gaps: The same for the empty rows.
    """

    def __init__(
        self, path: FilePath, lines: Iterable[Line] | None = None, *, unknown: bool = False
    ) -> None:
        refuse_by_suffix(path)
        self.path, self._unknown = path, unknown
        self.comments: dict[int, str] = {}
        self.gaps: dict[int, str] = {}
        self._decimal_comma = False
        self._lines = self._data(iter(read_lines(path) if lines is None else lines))
        self._top: dict[int, str] = {}
        size = 0
        for line, text in islice(self._lines, _HEAD_ROWS):
            self._top[line] = text
            if (size := size + len(text)) > _HEAD_CHARACTERS and len(self._top) > 4:
                break
        if not self._top:
            raise InputError(f"{path}: is empty, or holds only comments")
        self._stated = re.match(r'"?sep=([^"\w])', self.comments.get(1, ""))
        self.separator = self._stated[1] if self._stated else find_separator([*self._top.values()])
        self.head = [(line, self.split(text) or [""]) for line, text in self._top.items()]
        self.form = Form(0, max(len(cells) for _, cells in self.head), ())

    def _data(self, lines: Iterator[Line]) -> Iterator[Line]:
        for line, text in lines:
            if not text[:1].isdigit() and _NO_DATA.match(text):
                if len(skipped := self.comments if COMMENT.match(text) else self.gaps) < _HEAD_ROWS:
                    skipped[line] = text
                continue
            # A quoted name may hold line breaks.
            while '"' in text and text.count('"') % 2 and _OPEN_QUOTE.search(text):
                if not (more := next(lines, None)) or more[0] > line + 20:
                    raise self.error(line, "a quote is not closed")
                text += " " + more[1]
            yield line, text

    def split(self, text: str) -> Cells:
        return split_cells(text, self.separator)

    def _with_nan(self, cells: Cells) -> Cells:
        return ["nan" if cell == "?" else cell for cell in cells] if self._unknown else cells

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}: line {line}: {message}")

    def find_form(
        self, header: bool | None = None, known: Callable[[Cells], object] | None = None
    ) -> Form:
        """Find the titles, the header and the kinds of column, and keep them as ``form``.

        Args:
            header: Whether the first row below any titles is a header, if the user has said.
            known: Recognises a header by its words, for tables whose data may be words too.
        """
        rows = [self._with_nan(cells) for _, cells in self.head]
        # numpy.savetxt writes its header as a comment.
        above = (self.comments.get(line - 1, "").partition("#")[2] for line, _ in self.head)
        remarks = [self.split(text.lstrip("# ")) for text in above]
        if rows:
            padded = self._top[self.head[-1][0]].endswith((self.separator, '""'))
            self.form = find_form(rows, header, known, remarks, self.separator == " ", padded)
        if self.form.start == len(rows):
            raise InputError(f"{self.path}: has no rows of data")
        return self.form

    @property
    def body(self) -> list[Cells]:
        """The first rows of data."""
        return [cells for _, cells in self.head[self.form.start :]]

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
        if parted := self._split_decimal():
            raise self.error(
                parted[0],
                f"{parted[1].strip()} may be one number with a decimal comma, or two columns; "
                f"for one, begin the file with the line 'sep=;', and for two, {two}",
            )

    def _split_decimal(self) -> Line | None:
        """The first line with a comma, if the table could be one column with decimal commas."""
        rows = [(line, self._top[line]) for line, _ in self.head[self.form.start :]]
        settled = self.separator != "," or self._stated or len(self.form.names or ()) > 1
        if settled or not all(_ONE_OR_TWO.fullmatch(text) for _, text in rows):
            return None
        return next((row for row in rows if "," in row[1]), None)

    def _ragged(self, line: int, cause: str) -> InputError:
        # Spreadsheets leave the decimal comma out of whole numbers.
        hint = "; if the commas are decimal, begin the file with the line 'sep=;'"
        return self.error(line, cause + hint * bool(self._split_decimal()))

    def _body(self) -> Iterator[Line]:
        top = ((line, self._top[line]) for line, _ in self.head[self.form.start :])
        return chain(top, self._lines)

    def rows(self) -> Iterator[Row]:
        """The cells of each row of data, however many it has."""
        return ((line, self.split(text)) for line, text in self._body())

    def blocks(self, numbers: Columns, texts: Columns = (), rows: int = 0) -> Iterator[Block]:
        """These columns of the data, so many rows at a time. A missing text is empty."""
        body = self._body()
        while part := list(islice(body, rows or _BLOCK_CELLS // self.form.width + 1)):
            try:
                values, words = self._load([text for _, text in part], numbers, texts)
            except (ValueError, IndexError):
                split = [(line, self.split(text)) for line, text in part]
                values = self.numbers(split, numbers, self.form.width)
                words = [[row[k] if k < len(row) else "" for _, row in split] for k in texts]
            yield Block(np.array([line for line, _ in part], np.int32), values, words)

    def _load(self, rows: Cells, numbers: Columns, texts: Columns) -> tuple[NDArray, list[Cells]]:
        """The quick way, which fails unless the rows are even and the numbers plain."""
        rows = [row.rstrip(self.separator) for row in rows]
        width, wanted = len(self.split(rows[0])), set(numbers)
        mixed = len(wanted) < width
        if self._decimal_comma or width > self.form.width or (mixed and '"' in "".join(rows)):
            raise ValueError
        kinds = [(str(k), float if k in wanted else object) for k in range(width)]
        mark = self.separator.strip(" ") or None
        data = np.loadtxt(rows, kinds if mixed else float, None, mark, ndmin=1 if mixed else 2)
        if mixed:
            values = np.array([data[str(k)] for k in numbers]).reshape(-1, len(rows)).T
        else:
            values = data.take(numbers, axis=1)
        return np.asarray_chkfinite(values), [list(map(str.strip, data[str(k)])) for k in texts]

    def join(self, blocks: Iterable[Block], most_rows: int) -> Block:
        """These blocks as one. Its numbers are int16 if they all fit, to save memory."""
        lines, numbers, texts, count = [], [], [], 0
        for block in blocks:
            if (count := count + len(block.lines)) > most_rows:
                raise InputError(f"{self.path}: is too large: it may have {most_rows:,} such rows")
            small = np.nan_to_num(block.numbers).clip(-32767, 32767).astype(np.int16)
            numbers.append(small if (small == block.numbers).all() else block.numbers)
            lines.append(block.lines)
            texts.append(block.texts)
        columns = [list(chain(*parts)) for parts in zip(*texts, strict=True)]
        return Block(np.concatenate(lines), np.concatenate(numbers), columns)

    def numbers(self, rows: Sequence[Row], columns: Columns, width: int) -> NDArray[np.float64]:
        """The finite numbers in these columns of rows that may be so wide."""
        if long := next((row for row in rows if len(row[1]) > width), None):
            raise self._ragged(long[0], f"has {len(long[1])} values, not {width}")
        cells = self._with_nan([row[k] if k < len(row) else "" for _, row in rows for k in columns])
        text = "\n".join(cells)
        try:
            plain = text.replace(",", ".").replace("_", "?").split("\n") if cells else []
            values = np.array(plain, float)
        except ValueError:
            values = np.array([to_number(cell) for cell in cells], float)
        finite = np.isfinite(values)
        if self._unknown and not finite.all():
            finite |= [cell.lower() == "nan" for cell in cells]
        if not finite.all():
            row, column = divmod(at := int(finite.argmin()), len(columns))
            if not cells[at]:
                hint = "; write ? or NaN for one that is unknown" * self._unknown
                problem = f"has no value in column {columns[column] + 1}{hint}"
                raise self._ragged(rows[row][0], problem)
            kind = "a number" if to_number(cells[at]) is None else "finite"
            top = rows[row][0] == self.head[self.form.start][0] and not self.form.names
            hint = "; if the line is a title, begin it with #" * top
            raise self.error(rows[row][0], f"{cells[at][:40]!r} is not {kind}{hint}")
        self._decimal_comma |= "," in text and "," in _GROUPED[","].sub("", text)
        mark = "." if self._decimal_comma else ","
        if mark in text and (found := _GROUPED[mark].search(text)):
            raise self.error(
                rows[text.count("\n", 0, found.start()) // len(columns)][0],
                f"{found[0]} may have decimals or thousands; write decimal points and no grouping",
            )
        return values.reshape(len(rows), len(columns))
