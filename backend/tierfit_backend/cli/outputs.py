"""The files that `tierfit fit` is asked to write, checked before any fitting."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tierfit.errors import InputError
from tierfit.library.batch import Batch
from tierfit.library.fit import Fit
from tierfit.library.outputs import export_fit, files_of
from tierfit.model.spec import Spec
from tierfit.report.exports.document import Recipe, document_of
from tierfit.report.exports.registry import Export, export_for, find_export
from tierfit.report.plots.plot import format_for
from tierfit.report.plots.registry import find_kind
from tierfit.result import Record
from tierfit.schemas.batches import BatchResult
from tierfit.schemas.figures import FigureStyle
from tierfit.tables.options import ReadOptions
from tierfit_backend.cli.options import AskedPlots


class Output(NamedTuple):
    """`content` takes the fit and the results of its further analyses, or a batch's result."""

    path: Path
    content: Callable[..., bytes]


def plan_outputs(
    exports: Sequence[str], plots: AskedPlots, spec: Spec, data: Path, options: ReadOptions
) -> list[Output]:
    outputs, recipe = [], Recipe(spec, str(data), options)
    for name, path in map(_named, exports):
        export = find_export(name) if name else export_for(path)
        for file, its_export, its_recipe in files_of(export, path, recipe):
            outputs.append(Output(file, partial(export_fit, export=its_export, recipe=its_recipe)))
    style = FigureStyle.parse(plots.style)
    for name, path in map(_named, plots.files):
        find_kind(name or path.stem)
        outputs.append(Output(path, partial(_image, name or path.stem, format_for(path), style)))
    return _checked(outputs, data)


def plan_batch_outputs(exports: Sequence[str], plots: AskedPlots, data: Path) -> list[Output]:
    outputs = []
    for name, path in map(_named, exports):
        export = find_export(name) if name else export_for(path)
        if export.needs:
            raise InputError(f"With --by or --outcomes there is no export '{export.name}'.")
        outputs.append(Output(path, partial(_tables, export)))
    style = FigureStyle.parse(plots.style)
    for name, path in map(_named, plots.files):
        name = name or (path.stem if re.fullmatch(r"forest-\d+", path.stem) else "forest")
        if find_kind(name).result is not BatchResult:
            raise InputError(f"With --by or --outcomes the plot is 'forest', not '{name}'.")
        outputs.append(Output(path, partial(_forest, name, format_for(path), style)))
    return _checked(outputs, data)


def _checked(outputs: list[Output], data: Path) -> list[Output]:
    places = [output.path.resolve() for output in outputs]
    for (path, _), place in zip(outputs, places, strict=True):
        if path.exists() and data.exists() and path.samefile(data):
            raise InputError(f"Writing '{path}' would replace the data. Choose another name.")
        if places.count(place) > 1:
            raise InputError(f"'{path}' is named twice. Give each file a name of its own.")
        if not place.parent.is_dir():
            raise InputError(f"Cannot write '{path}': its folder does not exist.")
    return outputs


def _named(text: str) -> tuple[str | None, Path]:
    name, equals, path = text.partition("=")
    # An `=` further along a path belongs to it.
    if equals and name.replace("-", "_").isidentifier():
        return name, Path(path).expanduser()
    return None, Path(text)


def _image(
    name: str, format: str, style: FigureStyle, fit: Fit, further: Sequence[Record]
) -> bytes:
    return fit.plot(name, *further, **style.options).render(format)


def _tables(export: Export, result: BatchResult) -> bytes:
    return export.write(document_of(result))


def _forest(name: str, format: str, style: FigureStyle, result: BatchResult) -> bytes:
    return Batch(result).plot(name, **style.options).render(format)
