"""A model's equations, level by level, in Raudenbush and Bryk's notation. Needs no estimator."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from tierfit.arrays import Floats
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.formula import read_formula
from tierfit.model.formula.further_inputs import all_predictors
from tierfit.model.grouping import Grouping
from tierfit.report.latex import escaped
from tierfit.report.notation import Equation, Token, equation
from tierfit.report.residuals import ResidualNotation, report_class

_INDICES = "jklmnopqst"
_COEFFICIENTS = "γβπαδζκλξψω"  # from the top level down
_EFFECTS = "urvwabdfgh"


@dataclass(frozen=True)
class Level:
    """`distributions` say how this level's random parts vary."""

    title: str
    equations: Sequence[Equation]
    distributions: Sequence[Equation]


Product = tuple[str, ...]


@dataclass
class _Coefficient:
    """What one coefficient is made of at the next level up. The root is the linear predictor."""

    parts: dict[Product, "_Coefficient"] = field(default_factory=dict)
    effects: list[tuple[Grouping, int, Product]] = field(default_factory=list)
    term: str | None = None

    def reach(self, path: Iterable[Product]) -> "_Coefficient":
        """Return the coefficient at the end of a path, adding any on the way that is missing."""
        coefficient = self
        for product in path:
            same = next(
                (known for known in coefficient.parts if set(known) == set(product)), product
            )
            coefficient = coefficient.parts.setdefault(same, _Coefficient())
        return coefficient


def model_equations(design: Design | Sequence[Design]) -> list[Level]:
    """Return the equations from the rows upwards. Crossed factors share the second level.

    Given a pooled fit's designs, they hold for every imputation.
    """
    return _Writer([design] if isinstance(design, Design) else design).levels()


def equations_as_latex(levels: Sequence[Level]) -> str:
    """Return LaTeX that needs amsmath. Each equation is a paragraph, so that a long one breaks."""
    lines = []
    for level in levels:
        lines.append(rf"\noindent\textbf{{{escaped(level.title)}}}\par")
        lines += [f"${line.latex}$\\par" for line in (*level.equations, *level.distributions)]
    return "\n".join(lines) + "\n"


def _joined(operator: str, runs: Sequence[Sequence[Token]]) -> list[Token]:
    return [token for run in runs for token in (Token("operator", operator), *run)][1:]


def _digits(numbers: Sequence[int], indices: str) -> str:
    return ("," if max(numbers, default=0) > 9 else "").join(map(str, numbers)) + indices


class _Writer:
    def __init__(self, designs: Sequence[Design]) -> None:
        # Imputations share their terms. If groups are crossed in any, they are written as crossed.
        design = min(designs, key=lambda design: design.nested)
        self._design = design
        self._designs = designs
        self._formula = read_formula(design.spec.formula)
        self._predictors = all_predictors(self._formula, design.spec)
        upwards = list(design.groupings)[::-1]
        self._tiers = [upwards]
        if design.nested or not upwards:
            self._tiers = [[grouping] for grouping in upwards]
        self._index = {grouping.name: _INDICES[k] for k, grouping in enumerate(upwards)}
        self._letter = {grouping.name: _EFFECTS[k] for k, grouping in enumerate(design.groupings)}
        self._per_category = "(c)" if design.family.has_predictor_per_category else ""
        self._homes: dict[str, tuple[int, str]] = {}
        self._symbols: dict[tuple[str, int], Token] = {}
        self._root = _Coefficient()
        fixed_paths = self._paths([version.fixed for version in designs])
        for name, path in zip(design.fixed.names, fixed_paths, strict=True):
            if any(path) or not design.family.has_thresholds:  # there, thresholds take its place
                self._root.reach(path).term = name
        for level, tier in enumerate(self._tiers, 1):
            for grouping in tier:
                versions = [version.columns for version in self._versions(grouping)]
                for k, path in enumerate(self._paths(versions)):
                    factors = tuple(label for product in path[level:] for label in product)
                    self._root.reach(path[:level]).effects.append((grouping, k, factors))

    def levels(self) -> list[Level]:
        levels = []
        due: list[tuple[tuple[int, ...], _Coefficient]] = [((), self._root)]
        for level in range(len(self._tiers) + 1):
            sums = [self._sum(level, numbers, coefficient) for numbers, coefficient in due]
            if level == 0:
                equations, distributions = self._row_equations(sums[0])
                title = "Level 1: rows" if self._tiers else "Rows"
            else:
                equations = [
                    equation(self._coefficient(level - 1, numbers, coefficient), " = ", right)
                    for (numbers, coefficient), right in zip(due, sums, strict=True)
                ]
                tier = self._tiers[level - 1]
                distributions = [
                    line for grouping in tier for line in self._distributions(grouping)
                ]
                names = (f"{grouping.name} ({self._index[grouping.name]})" for grouping in tier)
                title = f"Level {level + 1}: {' × '.join(names)}"
            levels.append(Level(title, equations, distributions))
            above = []
            for numbers, coefficient in due:
                above += [((*numbers, k), part) for k, _, part in self._numbered(coefficient)]
            due = above
        return levels

    def _indices(self, level: int) -> str:
        """Return the subscript of what varies at a level, such as "ij". The rows are level 0."""
        indices = "i" if level == 0 else ""
        for tier in self._tiers[max(level - 1, 0) :]:
            indices += "".join(self._index[grouping.name] for grouping in tier)
        return indices

    def _versions(self, grouping: Grouping) -> list[Grouping]:
        """Return the grouping as each of the designs has it."""
        return [g for design in self._designs for g in design.groupings if g.name == grouping.name]

    def _paths(self, versions: Sequence[Columns]) -> Iterator[list[Product]]:
        """Yield for each column the variables that it multiplies at each level.

        `versions` are the same columns in each of the designs.
        """
        columns = versions[0]
        for k, (name, parts) in enumerate(zip(columns.names, columns.parts, strict=True)):
            labels = self._labels(name, parts)
            for label, key in zip(labels, parts, strict=True):
                if label not in self._homes:
                    self._homes[label] = self._home([version.parts[k][key] for version in versions])
            yield [
                tuple(label for label in labels if self._homes[label][0] == level)
                for level in range(len(self._tiers) + 1)
            ]

    def _labels(self, name: str, parts: Mapping[str, Floats]) -> list[str]:
        """Return a column's name cut into its parts' names, which may themselves hold colons."""
        labels = []
        rest = f"{name}:"
        for key in parts:
            spellings = [
                node.label
                for node in self._predictors
                if node.text == key
                or (node.calls("center", "scale") and node.operands[0].text == key)
            ]
            labels.append(next((s for s in spellings if rest.startswith(f"{s}:")), key))
            rest = rest[len(labels[-1]) + 1 :]
        return labels

    def _home(self, values: Sequence[Floats]) -> tuple[int, str]:
        """Return the highest level at which a variable is always constant, and its subscript."""
        for level, tier in reversed(list(enumerate(self._tiers, 1))):
            for grouping in tier:
                if all(map(Grouping.has_one_each, self._versions(grouping), values)):
                    return level, self._subscript(grouping, level)
        return 0, self._indices(0)

    def _subscript(self, grouping: Grouping, level: int) -> str:
        return self._indices(level) if self._design.nested else self._index[grouping.name]

    @staticmethod
    def _numbered(whole: _Coefficient) -> Iterator[tuple[int, Product, _Coefficient]]:
        """Yield a coefficient's parts with their numbers. Number 0 is kept for the intercept."""
        products = sorted(whole.parts, key=bool)
        first = 0 if () in whole.parts else 1
        for number, product in enumerate(products, first):
            yield number, product, whole.parts[product]

    def _coefficient(self, level: int, numbers: Sequence[int], which: _Coefficient) -> Token:
        letter = _COEFFICIENTS[len(self._tiers) - level] if self._tiers else "β"
        subscript = _digits(numbers, self._indices(level + 1))
        return Token("symbol", letter, subscript, self._per_category, which.term)

    def _times(self, first: Token, product: Product) -> list[Token]:
        names = ([Token("name", label, self._homes[label][1])] for label in product)
        return _joined(" · ", [[first], *names])

    def _sum(self, level: int, numbers: tuple[int, ...], whole: _Coefficient) -> list[Token]:
        terms = [
            self._times(self._coefficient(level, (*numbers, k), part), product)
            for k, product, part in self._numbered(whole)
        ]
        for grouping, k, factors in whole.effects:
            # A slope of something constant within the groups shares its equation with an intercept.
            effect_numbers = (*numbers, k) if factors else numbers
            subscript = _digits(effect_numbers, self._subscript(grouping, level))
            effect = Token("symbol", self._letter[grouping.name], subscript, self._per_category)
            self._symbols[grouping.name, k] = effect
            terms.append(self._times(effect, factors))
        return _joined(" + ", terms)

    def _row_equations(self, predictor: list[Token]) -> tuple[list[Equation], list[Equation]]:
        design = self._design
        rows = self._indices(0)
        family = design.family
        link = design.spec.chosen_link
        offsets = [[Token("name", node.label, rows)] for node in self._formula.offsets]
        right = _joined(" + ", [run for run in (predictor, *offsets) if run])
        y = Token("name", design.outcome.name, rows)
        c = Token("symbol", "c")
        categories = [Token("name", label) for label in design.outcome.categories or ()]
        if family.is_linear:
            error = Token("symbol", "e", rows)
            variance = Token("symbol", "σ", rows if design.has_unequal_variances else "", "2")
            normal = equation(error, " ∼ ", "N", "(0, ", variance, ")")
            structure = self._residual_structure(error, variance)
            return [equation(y, " = ", right, " + ", error)], [normal, *structure]
        if family.has_thresholds:
            threshold = Token("symbol", family.parameters["thresholds"], "c")
            left = equation(link, "(", "P", "(", y, " ≤ ", c, ")) = ", threshold)
            return [equation(left.tokens, " − (", right, ")") if right else left], []
        if family.has_predictor_per_category:
            odds = equation("P", "(", y, " = ", c, ") / ", "P", "(", y, " = ", categories[0], ")")
            return [equation("log", "(", odds.tokens, ") = ", right)], []
        if categories:
            return [equation(link, "(", "P", "(", y, " = ", categories[-1], ")) = ", right)], []
        mean = Token("symbol", "p" if family.takes_trials else "μ", rows)
        arguments = [Token("symbol", "n", rows), mean] if family.takes_trials else [mean]
        equations = [equation(link, "(", mean, ") = ", right)]
        parts = {part.name: part for part in design.parts}
        for name, symbol in family.parameters.items():
            parameter = Token("symbol", symbol, rows if name in parts else "")
            arguments.append(parameter)
            if name in parts:
                versions = [version.predictor(name).columns for version in self._designs]
                part = self._one_sided(versions)
                equations.append(equation(parts[name].link, "(", parameter, ") = ", part))
        law = equation(family.notation, "(", _joined(", ", [[token] for token in arguments]), ")")
        return equations, [equation(y, " ∼ ", law.tokens)]

    def _residual_structure(self, error: Token, variance: Token) -> Iterator[Equation]:
        rows = error.subscript, f"h{self._indices(1)}"
        pair = equation("Corr", "(", error, ", ", Token("symbol", "e", rows[1]), ")")
        for imputations in zip(*(design.residuals for design in self._designs), strict=True):
            structure = imputations[0]
            predictor = self._one_sided([s.columns for s in imputations if s.columns])
            notation = ResidualNotation(variance, rows, pair.tokens, predictor)
            yield from report_class(structure.registration).equations(structure, notation)

    def _one_sided(self, versions: Sequence[Columns]) -> list[Token]:
        """Return the linear predictor of a variance or dispersion, given each design's columns."""
        if not versions:
            return []
        letter = "α" if len(self._tiers) < _COEFFICIENTS.index("α") else "ν"
        terms = [
            self._times(Token("symbol", letter, str(k)), tuple(chain(*path)))
            for k, path in enumerate(self._paths(versions))
        ]
        return _joined(" + ", terms)

    def _distributions(self, grouping: Grouping) -> Iterator[Equation]:
        start = 0
        for size in grouping.blocks:
            effects = [self._symbols[grouping.name, k] for k in range(start, start + size)]
            start += size
            name = effects[0].text + effects[0].subscript.rstrip(_INDICES)
            if size == 1 and not self._per_category:
                yield equation(effects, " ∼ ", "N", "(0, ", Token("symbol", "τ", name), ")")
            else:
                matrix = Token("symbol", "T", name if len(grouping.blocks) > 1 else effects[0].text)
                vector = _joined(", ", [[effect] for effect in effects])
                yield equation("(", vector, ") ∼ ", "N", "(0, ", matrix, ")")
