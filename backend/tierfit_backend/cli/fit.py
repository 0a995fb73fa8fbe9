"""`tierfit fit` with its options, and the two commands that help to write one."""

from pathlib import Path
from typing import Annotated

import typer

from tierfit.errors import InputError
from tierfit.families import DEFAULT_FAMILY
from tierfit.families.description import MethodName
from tierfit.families.links import LinkName
from tierfit.model.coding_registry import CODINGS
from tierfit.model.error_keys import DfChoice, ErrorsChoice
from tierfit.model.spec import FamilyName, parse_spec
from tierfit.tables.options import ReadOptions
from tierfit_backend.cli.fit_steps import (
    asked_analysis,
    asked_bootstrap,
    asked_reading,
    fit_each,
    fit_one,
)
from tierfit_backend.cli.options import (
    AsJson,
    AskedPlots,
    Replicates,
    Seed,
    given_only,
    named_lists,
    named_or_json,
    named_values,
    split_at_commas,
)

commands = typer.Typer()


@commands.command()
def fit(
    data: Annotated[Path, typer.Argument(help="CSV, Excel, SPSS, Stata, SAS, R or Parquet.")],
    formula: Annotated[str, typer.Argument(help='Such as "score ~ ses + (1 | school)".')],
    family: Annotated[FamilyName, typer.Option(help="The kind of outcome.")] = DEFAULT_FAMILY,
    link: Annotated[LinkName | None, typer.Option(help="Left out: the usual one.")] = None,
    method: Annotated[MethodName, typer.Option(help="The estimator.")] = "auto",
    quadrature_points: Annotated[
        int | None, typer.Option(help="For agq. Left out: as many as needed.")
    ] = None,
    reml: Annotated[
        bool | None, typer.Option("--reml/--no-reml", help="Restricted likelihood, or not.")
    ] = None,
    errors: Annotated[ErrorsChoice, typer.Option(help="The standard errors.")] = "auto",
    df: Annotated[DfChoice, typer.Option(help="The tests' df; none gives z and χ².")] = "auto",
    levels: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=A,B", help="A column's categories, reference first."),
    ] = None,
    coding: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=CODING",
            help=f"A predictor's contrasts: {', '.join(CODINGS)}, or a matrix as JSON.",
        ),
    ] = None,
    sampling_weights: Annotated[
        list[str] | None,
        typer.Option(metavar="LEVEL=COLUMN", help="LEVEL is observation or a grouping factor."),
    ] = None,
    weight_kind: Annotated[
        str | None,
        typer.Option(metavar="conditional|total", help="Total weights include the levels above."),
    ] = None,
    weight_scaling: Annotated[
        str | None, typer.Option(metavar="size|effective|none", help="Of the rows' weights.")
    ] = None,
    variance: Annotated[
        str | None, typer.Option(help='Predictors of the level-1 variance, such as "~ sex".')
    ] = None,
    ar1: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The time of autocorrelated residuals.")
    ] = None,
    dispersion: Annotated[
        str | None, typer.Option(help='Predictors of the dispersion, such as "~ arm".')
    ] = None,
    plausible_values: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="The columns that a name in the formula stands for."),
    ] = None,
    imputation: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="It numbers stacked imputations.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Fit within each of its values.")
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Fit to each in place of the formula's left side."),
    ] = None,
    read: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION=VALUE",
            help=f"How to read the file: {', '.join(ReadOptions.model_fields)}.",
        ),
    ] = None,
    analysis: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=JSON]",
            help="A further analysis, with its options as JSON. `tierfit analyses` lists them.",
        ),
    ] = None,
    bootstrap: Annotated[
        bool, typer.Option("--bootstrap", help="Add a bootstrap of the fit.")
    ] = False,
    replicates: Replicates = None,
    seed: Seed = None,
    bootstrap_option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Such as kind=case, level=0.9 or null_formula=..."),
    ] = None,
    export: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="Write .docx, .tex, .md, .csv, .xlsx, .html, .py, .sh or .R; "
            "or predictions=FILE or groups=FILE.",
        ),
    ] = None,
    plot: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="Such as caterpillar.svg or residuals=a.pdf."),
    ] = None,
    plot_option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="For all plots: title, x_label, y_label, legend_title, width and height in "
            "inches, or greyscale=true.",
        ),
    ] = None,
    json: AsJson = False,
) -> None:
    """Fit a model to a file and print its tables. Options that name things may recur."""
    spec = parse_spec(
        formula=formula,
        family=family,
        link=link,
        method=method,
        quadrature_points=quadrature_points,
        reml=reml,
        errors=errors,
        df=df,
        levels=named_lists("--levels", levels),
        coding=named_or_json("--coding", coding),
        sampling_weights=named_values("--sampling-weights", sampling_weights),
        variance=variance,
        ar1=ar1,
        dispersion=dispersion,
        plausible_values=named_lists("--plausible-values", plausible_values),
        imputation=imputation,
        **given_only(weight_kind=weight_kind, weight_scaling=weight_scaling),
    )
    options = asked_reading(named_values("--read", read))
    asked = [asked_analysis(text, spec) for text in analysis or ()]
    keys = named_values("--bootstrap-option", bootstrap_option)
    keys |= given_only(replicates=replicates, seed=seed)
    if bootstrap or keys:
        asked.append(asked_bootstrap(keys, spec))
    plots = AskedPlots(plot or [], named_values("--plot-option", plot_option))
    if plots.style and not plots.files:
        raise InputError("--plot-option needs a --plot to apply to.")
    if by is None and not outcomes:
        fit_one(data, options, spec, asked, export or (), plots, as_json=json)
    elif asked:
        raise InputError("--analysis and --bootstrap need one fit, not --by or --outcomes.")
    else:
        from tierfit.library.batch import parse_batch

        names = [name for text in outcomes or () for name in split_at_commas(text)]
        request = parse_batch(spec, by, names)
        fit_each(data, options, request, export or (), plots, as_json=json)


@commands.command()
def analyses() -> None:
    """List what `fit --analysis` can add, with each one's options."""
    from tierfit.analyses import ANALYSES

    for each in ANALYSES.values():
        typer.echo(f"{each.name}: {each.help}")
        if keys := ", ".join(each.request.model_fields):
            typer.echo(f"    Options: {keys}")


@commands.command()
def example() -> None:
    """Print the simulated example data as CSV."""
    from tierfit_backend.datasets.example import example_csv

    typer.echo(example_csv(), nl=False)
