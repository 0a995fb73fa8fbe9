"""The one list of exports. Each loads its library when it is first written."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

from tierfit.errors import InputError
from tierfit.report.exports.document import Document, Recipe
from tierfit.report.exports.manuscript import Manuscript
from tierfit.result import Record
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.groups import GroupsResult
from tierfit.schemas.predictions import PredictionsResult


@dataclass(frozen=True)
class Export:
    """A kind of file.

    writer      `module:function` beside this module, from a document to text or bytes
    needs       a result that the document must hold, or `Recipe`; otherwise any document will do
    analysis    the analysis of a fit that gives that result, if one does
    table       the tidy table that it holds, which can be had in other formats too
    holds_data  it has the table's rows, so it is only for those who may download the table
    has_equations  it shows a fit's equations, for which the design must be built
    """

    name: str
    title: str
    extension: str
    media_type: str
    writer: str
    needs: type[Record | Recipe] | None = None
    analysis: str | None = None
    table: str | None = None
    holds_data: bool = False
    has_equations: bool = False

    @property
    def reads_data(self) -> bool:
        """Whether a fit's export depends on its table, and not only on its results."""
        return self.needs is Recipe or self.has_equations

    def suits(self, document: Document) -> bool:
        """Say whether the document holds what this export needs."""
        held = (*document.results, document.recipe)
        return self.needs is None or any(isinstance(item, self.needs) for item in held)

    def write(self, document: Document) -> bytes:
        """Return the file's content, or raise `InputError` if the document does not suit it."""
        if not self.suits(document):
            offered = ", ".join(export.name for export in exports_of(document))
            raise InputError(f"This result has no export '{self.name}'. It has: {offered}.")
        if self.needs and document.decimals is not None:
            raise InputError(f"The export '{self.name}' keeps every digit, and takes no decimals.")
        content = resolve_name(f"{__package__}.{self.writer}")(document)
        return content.encode(errors="replace") if isinstance(content, str) else content


_OFFICE = "application/vnd.openxmlformats-officedocument"
_CSV = ("csv", "text/csv; charset=utf-8")
_TEXT = "text/plain; charset=utf-8"
_BYTES = "application/octet-stream"
_ALL = (
    Export("word", "Word", "docx", f"{_OFFICE}.wordprocessingml.document", "word:as_word"),
    Export(
        "latex",
        "LaTeX",
        "tex",
        "application/x-tex; charset=utf-8",
        "latex:as_latex",
        has_equations=True,
    ),
    Export("markdown", "Markdown", "md", "text/markdown; charset=utf-8", "markdown:as_markdown"),
    Export("csv", "CSV", *_CSV, "csv_files:tables_csv"),
    Export("excel", "Excel", "xlsx", f"{_OFFICE}.spreadsheetml.sheet", "excel:as_excel"),
    Export(
        "report",
        "HTML report",
        "html",
        "text/html; charset=utf-8",
        "html_report:as_report",
        has_equations=True,
    ),
    Export(
        "predictions",
        "Predictions (CSV)",
        *_CSV,
        "csv_files:predictions_csv",
        PredictionsResult,
        analysis="predictions",
        table="predictions",
    ),
    Export(
        "groups",
        "Group effects (CSV)",
        *_CSV,
        "csv_files:groups_csv",
        GroupsResult,
        analysis="groups",
        table="groups",
    ),
    Export(
        "replicates",
        "Replicates (CSV)",
        *_CSV,
        "csv_files:replicates_csv",
        BootstrapResult,
        table="replicates",
    ),
    Export("python", "Python code", "py", _TEXT, "code:as_python", Recipe),
    Export("curl", "curl commands", "sh", _TEXT, "code:as_curl", Recipe),
    Export("r", "R code", "R", _TEXT, "r.script:as_script", Recipe),
    Export("r_data", "R data", "rds", _BYTES, "r.script:as_data", Recipe, holds_data=True),
)
EXPORTS = {export.name: export for export in _ALL}


def exports_of(document: Document) -> list[Export]:
    """Return the exports that a document offers."""
    return [export for export in _ALL if export.suits(document)]


def find_export(name: str) -> Export:
    """Return the export of that name, or raise `InputError` with those that there are."""
    if name not in EXPORTS:
        raise InputError(f"There is no export {name[:100]!r}. Try: {', '.join(EXPORTS)}.")
    return EXPORTS[name]


def export_for(path: str | PathLike[str]) -> Export:
    """Return the first export with the path's extension, or raise `InputError`."""
    for export in _ALL:
        if Path(path).suffix.lower() == f".{export.extension.lower()}":
            return export
    known = ", ".join(dict.fromkeys(f".{export.extension}" for export in _ALL))
    raise InputError(f"Cannot tell what to write to '{path}'. End its name with one of: {known}.")


@dataclass(frozen=True)
class ManuscriptFormat:
    """A kind of file that holds a whole manuscript. `writer` is as in an `Export`."""

    title: str
    extension: str
    media_type: str
    writer: str

    def write(self, manuscript: Manuscript) -> bytes:
        """Return the file's content."""
        return bytes(resolve_name(f"{__package__}.{self.writer}")(manuscript))


MANUSCRIPT_FORMATS = {
    "word": ManuscriptFormat("Word", "docx", EXPORTS["word"].media_type, "word:manuscript_as_word"),
    "latex": ManuscriptFormat("LaTeX", "zip", "application/zip", "latex:manuscript_as_latex"),
    "html": ManuscriptFormat(
        "HTML", "html", EXPORTS["report"].media_type, "html_report:manuscript_as_html"
    ),
}
