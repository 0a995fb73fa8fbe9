"""A fit's plots and exports, with the analyses that they need run on the way.

Their code loads on first use, so that a plain fit does not wait for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tierfit.errors import InputError
from tierfit.library.base import FitBase
from tierfit.model.columns.inputs import declared_orders
from tierfit.report.files import write_file
from tierfit.result import FitResult, Record

if TYPE_CHECKING:
    from tierfit.report.exports.document import Recipe
    from tierfit.report.exports.registry import Export
    from tierfit.report.plots.plot import Plot


class Outputs(FitBase):
    """The methods of a fit that draw and write."""

    def plot(self, name: str = "coefficients", /, *further: Record, **options: Any) -> "Plot":
        """Return a plot, which shows in a notebook and has `save(path)`.

        It comes from a further result if one is given, such as a bootstrap. Otherwise the
        analysis behind it is run, with the keywords as its options. Any plot also takes `title`,
        `x_label`, `y_label`, `legend_title`, `width` and `height` in inches, and `greyscale`.
        """
        from tierfit.report.plots.registry import find_plot
        from tierfit.report.vocabulary import Vocabulary
        from tierfit.schemas.figures import FigureStyle

        style, options = FigureStyle.split(options)
        result = self._result_to_plot(name, further, options)
        return find_plot(result, name, Vocabulary.of(self.result)).styled(**style.options)

    def export(
        self,
        path: str | PathLike[str],
        *further: Record,
        kind: str | None = None,
        data_file: str | None = None,
        decimals: int | None = None,
    ) -> None:
        """Write the tables of the fit and of further results, in the format of the extension.

        `kind` names an export instead, such as `predictions`. Python and curl code reads
        `data_file`: by default the file that was fitted, or data.csv after a DataFrame. `model.R`
        reads `model-data.rds`, which is written beside it. `decimals` sets the tables' places.
        """
        from tierfit.report.exports.document import Recipe
        from tierfit.report.exports.registry import export_for, find_export

        export = export_for(path) if kind is None else find_export(kind)
        data_file = data_file or self.data_file or Recipe.data_file
        recipe = Recipe(self.spec, data_file, server=self._server or Recipe.server)
        if export.reads_data and recipe.data_file != self.data_file:
            recipe = replace(recipe, levels=declared_orders(self.table, self.spec))
        for file, its_export, its_recipe in files_of(export, Path(path), recipe):
            write_file(file, export_fit(self, further, its_export, its_recipe, decimals))

    def _result_to_plot(
        self, name: str, further: Sequence[Record], options: Mapping[str, Any]
    ) -> Record:
        """Return the first of `further` that offers the plot's kind, or else compute one."""
        from tierfit.analyses import ANALYSES
        from tierfit.report.plots.registry import find_kind
        from tierfit.schemas.figures import FigureStyle

        kind = find_kind(name)
        given = next((result for result in further if isinstance(result, kind.result)), None)
        if given is None and kind.analysis:
            return self._analyse(ANALYSES[kind.analysis], options)
        if options:
            raise InputError(
                f"Here the plot '{name}' takes no options but those of its style "
                f"({', '.join(FigureStyle.model_fields)}), and got: {', '.join(options)}."
            )
        if given is not None:
            return given
        if kind.result is not FitResult:
            raise InputError(
                f"The plot '{name}' is drawn from a {kind.result.__name__}, not a fit."
            )
        if kind.name == "vpc_curve" and not self.result.measures.vpc_curves:
            return self._result_with_null_models()
        return self.result


def files_of(
    export: "Export", path: Path, recipe: "Recipe"
) -> list[tuple[Path, "Export", "Recipe"]]:
    """Return what saving an export writes. An R script has its data beside it."""
    from tierfit.report.exports.registry import EXPORTS

    if export is not EXPORTS["r"]:
        return [(path, export, recipe)]
    data_path = path.parent / f"{path.stem}-data.rds"
    recipe = replace(recipe, r_data_file=str(data_path))
    return [(path, export, recipe), (data_path, EXPORTS["r_data"], recipe)]


def export_fit(
    fit: FitBase,
    further: Sequence[Record],
    export: "Export",
    recipe: "Recipe",
    decimals: int | None = None,
) -> bytes:
    """Return the content of one of a fit's exports."""
    from tierfit.analyses import ANALYSES
    from tierfit.report.equations import model_equations
    from tierfit.report.exports.document import document_of

    recipe = replace(recipe, table=lambda: fit.table)
    equations = model_equations(fit._designs()) if export.has_equations else ()
    document = document_of(
        fit.result, *further, recipe=recipe, equations=equations, decimals=decimals
    )
    if export.analysis and not export.suits(document):
        document = replace(document, results=[fit._analyse(ANALYSES[export.analysis], {})])
    return export.write(document)
