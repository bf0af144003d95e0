"""A typed matrix, cut into the text of its entries."""

import re

from exactmarkov.notation.grammar import with_plain_minus

_OUTER_BRACKETS = re.compile(r"\s*\[(.*)\]\s*;?\s*", re.DOTALL)
_BRACKETED_ROW = re.compile(r"\[([^][]*)\]")
# As in MATLAB, "1 - p" is one entry and "1 -p" is two.
_SPACE_INSIDE_AN_ENTRY = re.compile(r"(?<=[-+*/^])\s+|\s+(?=[*/^%]|[-+]\s)")


def split_matrix(text: str) -> list[list[str]]:
    """Rows end at ``;`` or a line end. Entries part at commas or, in a row with none, at spaces."""
    text = with_plain_minus(text)
    if (outer := _OUTER_BRACKETS.fullmatch(text)) and not re.match(r"[^[]*\]", outer[1]):
        text = outer[1]
    if "[" in text and not _BRACKETED_ROW.sub("", text).strip(",; \t\r\n"):
        lines = _BRACKETED_ROW.findall(text)
    else:
        lines = [line for line in re.split(r"[;\r\n]", text) if line.strip()]
    return [_split_row(line) for line in lines]


def _split_row(line: str) -> list[str]:
    cells = split_outside_brackets(line, ",")
    if len(cells) == 1:
        cells = split_outside_brackets(_SPACE_INSIDE_AN_ENTRY.sub("", line.strip()), r"\s+")
    return [cell.strip() for cell in cells]


def split_outside_brackets(line: str, separator: str) -> list[str]:
    """The pieces of a line between matches of a pattern, which counts only outside brackets."""
    cells, depth, start = [], 0, 0
    for match in re.finditer(rf"([([{{])|([)\]}}])|{separator}", line):
        depth += bool(match[1]) - bool(match[2])
        if not match.lastindex and depth <= 0:
            cells.append(line[start : match.start()])
            start = match.end()
    return [*cells, line[start:]]
