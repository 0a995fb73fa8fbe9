"""A LaTeX document whose tables can be copied into a paper."""

from collections.abc import Iterable

from tierfit.report.equations import equations_as_latex
from tierfit.report.exports.cells import SYMBOLS, apa_rows, column_widths, opening
from tierfit.report.exports.document import Document
from tierfit.report.latex import escaped
from tierfit.report.tables import Table

# How many characters fit across an upright and a sideways page, at the usual size of type.
_UPRIGHT = 92
_SIDEWAYS = 138
_SIZES = ((1.0, ""), (1.15, r"\footnotesize"), (1.3, r"\scriptsize"))

_PREAMBLE = r"""\usepackage{amsmath,array,booktabs,longtable,iftex}
\usepackage[labelfont=bf,textfont=it,labelsep=newline,singlelinecheck=false]{caption}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\else
  \usepackage{fontspec}
\fi
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\LTleft}{0pt}
\setlength{\LTpre}{18pt}
\setlength{\LTpost}{0pt}
\setlength{\LTcapwidth}{\textwidth}"""

_STAND_INS = r"""% pdfLaTeX prints a character that it lacks as its code. To see it, use LuaLaTeX
% or XeLaTeX, and name a font that has it with \setmainfont.
\newcommand{\standin}[2]{\ifPDFTeX\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{{[U+#2]}}\fi\fi}"""


def as_latex(document: Document) -> str:
    """Return a complete LaTeX document, which is in landscape if a table is wide."""
    wide = any(sum(column_widths(table)) > 1.15 * _UPRIGHT for table in document.tables)
    blocks = [rf"\section*{{{escaped(document.title)}}}", *map(escaped, opening(document))]
    if document.equations:
        blocks.append(equations_as_latex(document.equations))
    blocks += [_table(table, _SIDEWAYS if wide else _UPRIGHT) for table in document.tables]
    if document.notes:
        blocks += [r"\subsection*{Notes}", *map(escaped, document.notes)]
    body = "\n\n".join(blocks)
    rare = sorted(c for c in set(body) if not c.isascii() and c not in "–×…")
    orientation = ",landscape" if wide else ""
    lines = [
        r"\documentclass{article}",
        rf"\usepackage[a4paper,margin=2.2cm{orientation}]{{geometry}}",
        _PREAMBLE,
    ]
    if rare:
        lines.append(_STAND_INS)
        lines += [rf"\standin{{{character}}}{{{ord(character):04X}}}" for character in rare]
    lines += [
        r"\begin{document}",
        r"\raggedright",
        body,
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _table(table: Table, room: int) -> str:
    widths = column_widths(table)
    total = sum(widths)
    size = next((name for gain, name in _SIZES if total <= gain * room), r"\tiny")
    unwrapped = sum(max(map(len, c)) + 2 for c in zip(table.header, *table.rows, strict=True))
    columns = ["l" if k < table.n_labels else "r" for k in range(len(widths))]
    if unwrapped > room:
        size += r"\setlength{\tabcolsep}{3pt}"
        columns = [
            rf">{{\ragged{'right' if side == 'l' else 'left'}\arraybackslash}}"
            rf"p{{\dimexpr {width / total - 0.0005:.3f}\linewidth-2\tabcolsep}}"
            for side, width in zip(columns, widths, strict=True)
        ]
    header = _row(rf"\textit{{{x}}}" if x in SYMBOLS else escaped(x) for x in table.header)
    head = rf"\toprule {header} \midrule"
    lines = [
        rf"{{{size}\begin{{longtable}}{{{''.join(columns)}}}",
        rf"\caption{{{escaped(table.title)}}} \\",
        rf"{head} \endfirsthead",
        rf"{head} \endhead",
        r"\bottomrule \endfoot",
        *(_row(map(escaped, row)) for row in apa_rows(table)),
        r"\end{longtable}}",
        *(rf"{{\small\textit{{Note.}} {escaped(note)}\par}}" for note in table.notes),
    ]
    return "\n".join(lines)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
