"""From a text file or a workbook to numbered rows of cells, all still text."""

import csv
import io
import re
import statistics
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path

from nucbook.io.numerals import is_number, normalise_signs

MAX_BYTES = 20_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 200
SAMPLE = 300  # rows that decide the separator, the header and what a column holds

_SEPARATORS = ("\t", ";", "|", ",", " ")
_WORD = re.compile(r'"[^"]*"|\S+(?: [(\[][^()\[\]]{1,20}[)\]])?')  # keeps "E (MeV)" together
_REMARK = re.compile(r"(?<=[\d)])\s+#\s")
_SHEET_ROWS = 2**20  # the most that Excel allows

#: The cells of each row, by its number in the file.
Rows = dict[int, list[str]]


def _filled(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    """The rows, trimmed, without those that are empty or only a rule."""
    kept = {}
    for number, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS and not cells[0].startswith("#"):
            raise ValueError(f"row {number} has more columns than the limit of {MAX_COLUMNS}.")
        if "".join(cells).strip("-=:_+±` "):
            kept[number] = cells
        if len(kept) > MAX_ROWS + SAMPLE:  # Leaves room for a title.
            raise ValueError(f"it has more rows than the limit of {MAX_ROWS:,}.")
    return kept


def _sheets(path: Path, *, formulas: bool) -> dict[str, Rows]:
    import openpyxl  # Only a reader of a workbook should wait for it.

    def text(value: object) -> str:
        if isinstance(value, float) and "e" not in repr(value):
            return f"{value!r}e0"  # The exponent proves that the point is a decimal point.
        return "" if value is None else " ".join(normalise_signs(str(value)).split())

    content, sheets = io.BytesIO(path.read_bytes()), {}
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > 5 * MAX_BYTES:
            raise ValueError(f"it unpacks to over the limit of {5 * MAX_BYTES // 10**6} MB.")
        book = openpyxl.load_workbook(content, read_only=True, data_only=not formulas)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
            rows = (list(map(text, row)) for row in islice(sheet.values, _SHEET_ROWS))
            sheets[sheet.title] = _filled(enumerate(rows, 1))
    except Exception as cause:  # A damaged archive can raise nearly anything.
        raise ValueError(f"this cannot be read as an xlsx workbook: {cause}") from None
    return sheets


def workbook_rows(path: Path, sheet: str) -> Rows:
    """The rows of the named `sheet`, or else of the only sheet that holds a table."""
    sheets = _sheets(path, formulas=True)
    formulas = [
        (name, number, position)
        for name, rows in sheets.items()
        for number, cells in rows.items()
        for position, cell in enumerate(cells)
        if re.match(r"=.|<openpyxl", cell)  # The second is an array formula.
    ]
    if formulas:
        sheets = _sheets(path, formulas=False)
        if not any("".join(sheets[name].get(row, [])[i : i + 1]) for name, row, i in formulas):
            raise ValueError(
                f"the formula in row {formulas[0][1]} has no saved value; "
                "open the file in a spreadsheet program, and save it again."
            )
    widths = {
        name: max(
            (sum(map(is_number, cells)) for cells in islice(rows.values(), SAMPLE)), default=0
        )
        for name, rows in sheets.items()
    }
    # Beside a wider table, a single column of numbers is taken for a sheet of notes.
    least = 2 if max(widths.values(), default=0) > 1 else 1
    tables = [name for name, width in widths.items() if width >= least]
    if (sheet and sheet not in tables) or (not sheet and len(tables) > 1):
        raise ValueError(f'the sheets {tables} all hold tables; choose one with sheet="NAME".')
    return sheets[sheet or tables[0]] if tables else {}


def _split(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        for number, line in enumerate(lines, 1):
            words = _WORD.findall(re.sub(r"^\s*#+\s*", "#", line))
            yield number, [word.strip('"') for word in words]
        return
    # The empty lines make a quotation that is open at the end too long as well.
    reader, start = csv.reader([*lines, "", "", ""], delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        # A quoted cell may have three lines, but must not swallow whole rows.
        if (n_lines := reader.line_num - start) > 1:
            fewest = min(line.count(separator) for line in lines[start : reader.line_num])
            if n_lines > 3 or fewest >= len(cells) - 1 > 0:
                raise ValueError(f"a quotation mark in row {start + 1} is not closed.")
        yield start + 1, cells
        start = reader.line_num


def _aligned_headers(rows: Rows, lines: list[str]) -> Rows:
    """Headers such as ``mass excess   error``, split at their wide gaps if that fits the data."""
    start = dict(islice(rows.items(), SAMPLE))
    widths = [len(cells) for cells in start.values() if any(map(is_number, cells))]
    width, headers = statistics.mode(widths) if widths else 0, {}
    for number, cells in takewhile(lambda row: not any(map(is_number, row[1])), start.items()):
        names = re.split(r"\s{2,}", re.sub(r"^\s*#+\s*", "#", lines[number - 1]).strip())
        if len(cells) > len(names) == width > 1:
            headers[number] = names
    return headers


def text_lines(path: Path) -> list[str]:
    """The lines of a text file, whatever its encoding and line ends."""
    from bs4 import UnicodeDammit  # Only a reader of a file should wait for it.

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise ValueError("this is not a text table; save it as CSV in UTF-8, or as xlsx.")
    most = 3 * MAX_ROWS  # Leaves room for empty lines.
    lines = list(islice(io.StringIO(normalise_signs(text), newline=None), most))
    if len(lines) == most:
        raise ValueError(f"it has more rows than the limit of {MAX_ROWS:,}.")
    return list(map(str.rstrip, lines))


def text_rows(path: Path) -> tuple[Rows, str, dict[int, str]]:
    """The rows of a text file, its separator, and the ``# remarks`` at the ends of rows."""
    lines, remarks = text_lines(path), {}
    for index, line in enumerate(lines):
        if line.startswith("#"):
            lines[index] = line.replace('"', "")  # In a comment, quotes are only prose.
        elif "#" in line and (remark := _REMARK.search(line)):
            lines[index], remarks[index + 1] = line[: remark.start()], line[remark.end() :]
    data = (line[:2000] for line in lines if line and not line.lstrip().startswith("#"))
    sample = list(islice(data, SAMPLE))
    if any("&" in line and r"\\" in line for line in sample):
        raise ValueError(r"this is a LaTeX table; put commas for its &, and delete its \\ and $.")

    def share_of_numbers(separator: str) -> float:
        """Of the cells that hold a digit, the share that this separator turns into numbers."""
        rows = csv.reader(map(str.strip, sample), delimiter=separator)
        cells = [(len(row), cell) for row in rows for cell in row if re.search(r"\d", cell)]
        return sum(n > 1 and is_number(cell.strip('" \t')) for n, cell in cells) / (len(cells) or 1)

    separator = max(_SEPARATORS, key=share_of_numbers)
    rows = _filled(_split(lines, separator))
    if separator == " ":
        rows |= _aligned_headers(rows, lines)
    return rows, separator, remarks
