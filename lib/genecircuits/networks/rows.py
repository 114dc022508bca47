"""A delimited text file as rows of cells, with its delimiter worked out."""

import csv
import gzip
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

Row = tuple[int, list[str]]  # a line's number, and its cells

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "spaces"}


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines of UTF-8 text, gzipped or not, without comments and blank lines."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise UnicodeError(f"line {number} holds a null byte")
                text = line.strip()
                if text and not text.startswith(("#", '"#')):
                    yield number, unicodedata.normalize("NFC", line.rstrip("\n"))
    except UnicodeError as error:
        raise ValueError(f"it is not UTF-8 text ({error}); save it as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError) as error:
        raise ValueError(f"it is not a whole gzip file ({error}).") from None


def _delimiter(sample: list[str]) -> str:
    """The mark on the most lines; of equals, a tab, or else the one that comes first in a line."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" ") for line in sample]

    def merit(mark: str) -> tuple[int, bool, int]:
        places = [line.index(mark) for line in bare if mark in line]
        return len(places), mark == "\t", -sum(places)

    best = max("\t;,|", key=merit)
    spaced = sum(len(line.split()) > 1 for line in bare)
    return best if 2 * merit(best)[0] >= max(spaced, 1) else " "


def delimited_rows(path: Path) -> tuple[Iterator[Row], str]:
    """The rows that hold anything, with cells trimmed, and the delimiter's name."""
    lines = lines_of(path)
    sample = list(islice(lines, 200))
    mark = _delimiter([line for _, line in sample])

    def cells(number: int, line: str) -> list[str]:
        if '"' not in line:
            return line.split() if mark == " " else [cell.strip() for cell in line.split(mark)]
        if line.count('"') % 2:
            raise ValueError(f"line {number} has a quotation mark that is not closed.")
        reader = csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)]

    rows = ((number, cells(number, line)) for number, line in chain(sample, lines))
    return (row for row in rows if any(row[1])), DELIMITERS[mark]
