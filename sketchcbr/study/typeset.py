"""Tables, set as plain text or LaTeX. The page sets the same ones as HTML."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "±": r"$\pm$",
    "[": "{[}",  # At the start of a row, these would be options of the line break.
    "*": "{*}",
}


class Best(str):
    """A cell that is set in bold."""


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # So many columns hold names and are set flush left. The rest hold numbers.


def p_value(value: float | None) -> str:
    return "n/a" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def number(value: float | None, form: str) -> str:
    return "n/a" if value is None else f"{value:{form}}"


def span(interval: Sequence[float] | None, form: str) -> str:
    return " to ".join(f"{end:{form}}" for end in interval) if interval else "n/a"


def plain(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'<' if n < table.names else '>'}{width}" for n, width in enumerate(widths)]
    return "\n".join(
        [table.caption, *("  " + "  ".join(map(format, row, forms, strict=True)).rstrip() for row in rows)]
    )


def latex(tables: Iterable[Table]) -> str:
    """Return `table` environments. The text ends in an open comment, for the seal."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        header, *rows = (_latex_row(row, table.names) for row in (table.header, *table.rows))
        lines += [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{_escaped(table.caption)}}}\smallskip"]
        lines += [rf"\begin{{tabular}}{{{'l' * table.names:r<{len(table.header)}}}}", r"\toprule", header, r"\midrule"]
        lines += [*rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*lines, "% "])


def _latex_row(row: Sequence[str], names: int) -> str:
    cells = [_escaped(cell) if n < names else re.sub(r"-(?=\d)", "$-$", _escaped(cell)) for n, cell in enumerate(row)]
    cells = [rf"\textbf{{{text}}}" if isinstance(cell, Best) else text for cell, text in zip(row, cells, strict=True)]
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX)).replace("--", "-{}-")
