"""Delimited text, parsed by pandas in blocks whose rows keep their numbers in the file."""

import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from aelib.data.readers import layout, limits
from aelib.data.readers.cells import decimal_mark, is_missing, is_number, tidy, to_number
from aelib.data.readers.options import TableOptions
from aelib.data.readers.streams import Text
from aelib.data.readers.wording import counted, listed, quoted, reading
from aelib.errors import InputError

BLOCK_CELLS = 2_000_000  # parsed at a time, so that pandas's 64-bit copy stays small
#: Names of a column that may identify the rows.
IDENTIFIER = re.compile(r"(.*[ _])?(id|cid|sid|nsc|no|nr|num|number|name|idx|index)\.?|molregno")
_INDEX = re.compile(r"unnamed: ?\d+(\.\d+)?|#|index|level_0|(image|row|sample)?[ _]?id|.*[ _]id")
# A quotation mark opens a cell only at its start: the one in 5" disk is just a mark.
_ENDS_INSIDE_QUOTES = re.compile(r'(?:^|[,;|\t]) *"(?:[^"]|"")*$')
_LONGEST_QUOTATION = 100  # lines


class Table:
    """A delimited text file whose layout has been worked out from its first and last rows.

    ``names`` is the header or ``None``, ``sample`` the first cells of each column, ``columns``
    those that are neither empty nor ignored, and ``notes`` the decisions taken. Columns are
    counted from 0 here, and from 1 in messages and options.
    """

    def __init__(
        self, path: Path, options: TableOptions, is_value: layout.IsValue = is_number
    ) -> None:
        self.text, self.options = Text(path, options.encoding), options
        self.delimiter = "\t" if options.delimiter == "tab" else options.delimiter or ""
        self._last_row_above, self._first_row_below = options.skip_rows or 0, np.inf
        self.width = 0
        numbers, rows = self._first_rows()
        # Later rows win a tie, since titles come first.
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        limits.check_size(self.text.line_count - 1, self.width)

        self.notes: list[str] = []
        if options.skip_rows is None and (n := layout.count_title_rows(rows, self.width, is_value)):
            title = quoted(next(filter(None, rows[0]), ""))
            self.notes.append(f"Skipped {counted(n, 'row')} above the table, from {title}.")
            self._last_row_above, numbers, rows = numbers[n - 1], numbers[n:], rows[n:]
        self._skip_footer(len(rows))
        rows = rows[: sum(number < self._first_row_below for number in numbers)]
        self.names = self._header(numbers[0], rows, is_value)
        body = [self._padded(row) for row in rows[self.names is not None :]]
        if not body:
            raise InputError("it has a header but no data.")
        self.sample = [list(column) for column in zip(*body, strict=True)]
        self.decimal = options.decimal or decimal_mark(chain(*body), self.delimiter)
        self.notes.insert(0, self._description())
        if ignored := sorted(set(self.find(options.ignore_columns or [], "ignore_columns"))):
            self.notes.append(f"Left out {self.titles(ignored)}, as asked.")
        # A spare delimiter leaves a column with no name and no value.
        self._empty = {i for i in range(self.width) if not (self.name(i) or any(self.sample[i]))}
        self.columns = sorted(set(range(self.width)) - self._empty - set(ignored))

    def _first_rows(self) -> tuple[list[int], list[layout.Row]]:
        sample, size = [], 0
        for number, line in islice(self._records(), 100):
            limits.check_size(1, max(len(line.split()), *(line.count(d) + 1 for d in "\t;|,")))
            sample.append((number, line))
            if (size := size + len(line)) > 1_000_000 and len(sample) >= 15:
                break
        if sample and (hint := re.fullmatch(r'"?sep=(.)"?', sample[0][1])):  # Excel's own line
            self.delimiter, self._last_row_above = self.delimiter or hint[1], sample.pop(0)[0]
        if not sample:
            raise InputError("it has no rows.")
        self.delimiter = self.delimiter or layout.find_delimiter([line for _, line in sample])
        return [n for n, _ in sample], [layout.split_row(s, self.delimiter) for _, s in sample]

    def _records(self) -> Iterator[tuple[int, str]]:
        """The table's rows without blank ones. A quoted cell may span lines."""
        lines = self.text.lines(self._last_row_above)
        for number, line in lines:
            if number >= self._first_row_below:
                break
            if not line.strip(' \t,;|"\u00a0'):
                continue
            while '"' in line and line.count('"') % 2 and _ENDS_INSIDE_QUOTES.search(line):
                end, more = next(lines, (np.inf, ""))
                # Two stray marks would otherwise swallow the whole rows between them.
                cells = min(line.count(self.delimiter), more.count(self.delimiter)) + 1
                if end - number > _LONGEST_QUOTATION or cells >= self.width > 1:
                    raise InputError(f"row {number:,} opens a quotation mark and never closes it.")
                line += " " + more
            yield number, line

    def _skip_footer(self, sample_size: int) -> None:
        stated = self.options.skip_footer
        last = deque(self._records(), (stated or 0) + sample_size)
        rows = [layout.split_row(line, self.delimiter) for _, line in last]
        if n := layout.count_footer_rows(rows) if stated is None else stated:
            if n >= len(last):
                raise InputError("skip_footer in read_options leaves no rows.")
            self._first_row_below, start = last[-n]
            self.notes.append(f"Skipped {counted(n, 'row')} below the table, from {quoted(start)}.")

    def _padded(self, row: layout.Row) -> layout.Row:
        return (row + [""] * self.width)[: self.width]

    def _header(
        self, number: int, rows: list[layout.Row], is_value: layout.IsValue
    ) -> list[str] | None:
        first, below = rows[0], [self._padded(row) for row in rows[1:]]
        if len(first) > 1 and first[0] == "#" and len(first) > self.width:
            first = first[1:]  # numpy.savetxt with spaces
        if (has_header := self.options.header) is None:
            has_header = layout.is_header(self._padded(first), below, is_value, number)
        if not has_header:
            return None
        if len(first) == self.width - 1 and any(row[-1] for row in below):
            first = ["", *first]  # R leaves out the cell above its row names
        if any(first[self.width :]) or any(any(row[len(first) :]) for row in below):
            raise InputError(
                f"the header in row {number} has {counted(len(first), 'name')}, but most rows have "
                f"{self.width} cells; check delimiter and skip_rows in read_options."
            )
        self._last_row_above = number
        return [name.removeprefix("# ") for name in self._padded(first)]

    def _description(self) -> str:
        separator = layout.DELIMITERS.get(self.delimiter, quoted(self.delimiter))
        facts = [f"{self.width:,} columns parted by {separator}" if self.width > 1 else "1 column"]
        if self.decimal == ",":
            facts.append("decimal commas")
        facts.append(f"a header in row {self._last_row_above}" if self.names else "no header")
        encoding = self.text.encoding.replace("_", "-").upper()
        return f"Read as {encoding} text with {listed(facts)}; blank rows are skipped."

    def name(self, column: int) -> str:
        """A column's name in lower case, or ``""``."""
        return self.names[column].lower() if self.names else ""

    def titles(self, columns: list[int]) -> str:
        """Columns as messages name them."""
        names = [self.names[i] if self.names else "" for i in columns]
        pairs = zip(columns, names, strict=True)
        return listed(f"column {i + 1}" + (name and f" ({quoted(name)})") for i, name in pairs)

    def find(self, wanted: list[str | int], option: str) -> list[int]:
        """The columns that an option means: names in any case, or numbers from 1 (or from -1)."""
        return [self._find(column, option) for column in wanted]

    def _find(self, wanted: str | int, option: str) -> int:
        named = [i for i in range(self.width) if self.name(i) == tidy(str(wanted)).lower()]
        if isinstance(wanted, str):
            if len(named) == 1:
                return named[0]
            names = listed(map(quoted, self.names or [])) or "none"
            raise InputError(
                f"{option} is {quoted(wanted)}, but {len(named) or 'no'} columns have that name "
                f"(the header has {names}); a column's number works too."
            )
        if named and named[0] != wanted - 1:
            raise InputError(
                f"{option} {wanted} could be a name or a position; "
                f"write '{wanted}' in quotes for the name, or count from the end with -1."
            )
        if not 1 <= abs(wanted) <= self.width:
            raise InputError(f"{option} is {wanted}, but columns count from 1 to {self.width}.")
        return wanted - 1 if wanted > 0 else self.width + wanted

    def is_index(self, column: int) -> bool:
        """Whether a column names or numbers the rows, as pandas's index does."""
        cells, name = self.sample[column], self.name(column)
        if _INDEX.fullmatch(name) and len(set(cells)) == len(cells):
            return True
        is_first = all(i in self._empty for i in range(column))
        if self.names and is_first and (not name or name.startswith("unnamed")):
            return True
        # Ten could be one for each digit.
        return (len(cells) > 10 or bool(IDENTIFIER.fullmatch(name))) and layout.counts_up(cells)

    def refuse_identifiers(self, columns: list[int], x: np.ndarray) -> None:
        """Ask about an outer column that may number the cases: whole, distinct, large or rising."""
        if self.options.ignore_columns is not None or len(x := x[:1000].astype(float)) < 10:
            return
        for edge in (0, -1):
            name, values = self.name(columns[edge]), x[:, edge]
            unnamed = not name or name.isdigit()
            if not (unnamed or name.endswith("id") or IDENTIFIER.fullmatch(name)):
                continue
            largest = np.abs(np.delete(x, edge, axis=1)).max(initial=100)
            stands_out = np.median(values) > 10 * largest or np.all(np.diff(values) > 0)
            if stands_out and not np.any(values % 1) and len(set(values)) > 0.8 * len(values):
                raise InputError(
                    f"{self.titles([columns[edge]])} looks like an identifier; list it in "
                    "ignore_columns in read_options, or set that to [] if it is a measurement."
                )

    def read(
        self, numeric: list[int], text: list[int], *, compact: bool = False, remedy: str = ""
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """The ``numeric`` columns as an array, and the ``text`` ones by row number.

        ``compact`` saves memory. ``remedy`` ends the message about a bad number.
        """
        blocks, texts, dropped = [], [], []
        records = self._records()
        while batch := list(islice(records, max(BLOCK_CELLS // self.width, 100))):
            frame = self._parse(batch, text)
            for column in sorted(self._empty - {*numeric, *text}):
                if (filled := frame[column].dropna().astype(str).str.strip() != "").any():
                    where = f"row {filled.idxmax():,} has a value in column {column + 1}"
                    raise InputError(f"{where}, which is empty in the first rows.")
            values, words = self._numbers(frame[numeric]), frame[text].fillna("").map(tidy)
            bad = np.hstack([~np.isfinite(values), words.map(is_missing).to_numpy(bool)])
            keep = ~bad.any(axis=1)
            for row in np.flatnonzero(~keep):
                number, line = batch[row]
                for column in sorted(np.array(numeric + text)[bad[row]]):
                    if fault := self._fault(line, column):
                        end = remedy if column in numeric else ""
                        raise InputError(f"row {number:,}, {self.titles([column])} {fault}{end}.")
                dropped.append(number)
            if keep.any():
                blocks.append(_compact(values[keep]) if compact else values[keep])
                texts.append(words[keep])
        if not blocks:
            raise InputError("every row has a missing value.")
        if dropped:
            count = counted(len(dropped), "row")
            self.notes.append(f"Dropped {count} with a missing value: {listed(dropped)}.")
        return np.concatenate(blocks), pd.concat(texts)

    def _parse(self, batch: list[tuple[int, str]], text: list[int]) -> pd.DataFrame:
        # pandas would make an index of a first row's surplus cells, so lengths are checked here.
        lines = []
        for number, line in batch:
            line = line.strip(" ") if self.delimiter == " " else line
            if line.count(self.delimiter) >= self.width:
                cells = layout.split_row(line, self.delimiter)
                if any(cells[self.width :]):
                    raise InputError(
                        f"row {number:,} has {len(cells):,} cells, but most have {self.width:,}."
                    )
                line = line.rsplit(self.delimiter, max(len(cells) - self.width, 0))[0]
            lines.append(line)
        otherwise = "its rows do not form a table; check their quotation marks and delimiter."
        with reading(self.text.path, otherwise):
            return pd.read_csv(
                io.BytesIO("\n".join(lines).encode()),
                sep=self.delimiter,
                decimal=self.decimal,
                names=range(self.width),
                dtype=dict.fromkeys(text, str) or None,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            ).set_axis([number for number, _ in batch])

    def _numbers(self, frame: pd.DataFrame) -> np.ndarray:
        """pandas's numbers, with a second look at any column that it left as text."""
        grouped = self.options.decimal is not None
        for column in frame.select_dtypes(exclude=["number", "bool"]):
            codes, cells = pd.factorize(frame[column].fillna("").astype(str))
            values = [to_number(tidy(cell), self.decimal, grouped) for cell in cells]
            frame[column] = np.array(values)[codes]
        return frame.to_numpy(float)

    def _fault(self, line: str, column: int) -> str | None:
        """What is wrong with a cell, unless it is missing and such rows are to be dropped."""
        cells = layout.split_row(line, self.delimiter)
        if not is_missing(cell := self._padded(cells)[column]):
            hint = "; check decimal in read_options" if is_number(cell) else ""
            return f"holds {quoted(cell)}, which is not a usable number{hint}"
        if self.options.drop_missing:
            return None
        cause = f" (it says {quoted(cell)})" if cell else ""
        cause = " because the row ends early" if column >= len(cells) else cause
        return f"has no value{cause}; set drop_missing in read_options to true to skip such rows"


def _compact(values: np.ndarray) -> np.ndarray:
    """The block as bytes if that loses nothing, or in 32 bits unless an offset hides the detail."""
    with np.errstate(invalid="ignore", over="ignore"):
        if np.array_equal(small := values.astype(np.uint8, order="C"), values):
            return small
        small = values.astype(np.float32)
        return small if np.all(np.abs(small - values) <= 1e-5 * np.ptp(values, axis=0)) else values
