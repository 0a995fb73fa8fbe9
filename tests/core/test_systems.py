"""Every `System` keeps one contract, checked against dense algebra, and callers rely on no more."""

import ast
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import block_diag

import tierfit
from tierfit.algebra.crossed import CrossedSystem
from tierfit.algebra.groups import UNSORTED, groups_of
from tierfit.algebra.levels import effects_of, over_groups, shapes_of
from tierfit.algebra.nested import nested_system

N_ROWS = 60
NO_TOP = np.zeros((0, 0, 0))
# For each level, from the lowest: q, and the groups' bounds in rows or, if crossed, their number.
STRUCTURES = {
    "one intercept": [(1, [0, 1, 9, 30, 60])],
    "one level": [(3, [0, 1, 9, 30, 41, 60])],
    "two nested": [(2, [0, 1, 9, 14, 30, 41, 60]), (2, [0, 9, 14, 60])],
    "three nested": [(2, [0, 1, 9, 14, 30, 41, 60]), (1, [0, 9, 14, 41, 60]), (3, [0, 14, 60])],
    "crossed intercepts": [(1, [0, 1, 9, 14, 30, 41, 60]), (1, 4)],
    "three crossed": [(2, [0, 1, 9, 14, 30, 41, 60]), (2, 4), (3, 2)],
}
NESTED = [name for name in STRUCTURES if "crossed" not in name]


class Case:
    """A system, and the same equations as dense matrices with the effects in their flat order."""

    def __init__(self, structure, n_extra, n_predictors=1):
        self.random = random = np.random.default_rng(n_extra)
        self.sizes, self.bounds, self.codes = [], [], []
        for q, groups in STRUCTURES[structure]:
            self.sizes.append(q)
            if isinstance(groups, list):
                self.bounds.append(np.array(groups, np.uint32))
                self.codes.append(np.arange(len(groups) - 1).repeat(np.diff(groups)))
            else:
                self.bounds.append(UNSORTED)
                self.codes.append(random.permutation(np.arange(N_ROWS) % groups))
        self.codes = [codes.astype(np.uint32) for codes in self.codes]
        self.counts = [int(codes.max()) + 1 for codes in self.codes]
        self.shapes = shapes = shapes_of(self.sizes, self.counts)
        if structure in NESTED:
            self.system = nested_system(shapes, self.bounds, n_extra, np.empty(0))
        else:
            self.system = CrossedSystem(shapes, self.bounds[0], self.codes[1:], n_extra)

        n_columns = sum(self.sizes)
        self.rows = random.normal(size=(n_columns + n_extra, N_ROWS))
        predictors = np.arange(len(self.rows), dtype=np.uint32) % n_predictors
        self.groups = groups_of(shapes, self.rows, predictors, self.bounds, self.codes)
        self.lambdas = [np.tril(random.normal(size=(q, q))) for q in self.sizes]
        self.factors = np.concatenate([factor.ravel() for factor in self.lambdas])

        # A dense row for each predictor of each row.
        dense = np.eye(n_predictors)[predictors][:, :, None] * self.rows[:, None]
        level_of_column = np.arange(len(self.sizes)).repeat(self.sizes)
        self.z = np.hstack(
            [
                (column[:, :, None] * np.eye(self.counts[k])[self.codes[k]]).reshape(
                    -1, self.counts[k]
                )
                for column, k in zip(dense, level_of_column, strict=False)
            ]
        )
        self.x = self.rows[n_columns:].T
        self.zx = self.z.T @ self.x if n_extra else np.zeros((self.z.shape[1], 0))
        self.zz = self.z.T @ self.z
        root = random.normal(size=(n_extra, n_extra))
        self.schur_gradient = root + root.T

    def read_rows(self):
        """In two parts that split a group, after other rows that must leave no trace."""
        self.system.set_rows(0, 2.0 * self.rows)
        self.system.set_rows(0, self.rows[:, :25].copy())
        self.system.set_rows(25, self.rows[:, 25:].copy())
        return self

    def set_weights(self, weights):
        self.system.set_weights(self.groups, weights)
        self.zz = self.weighted(weights)

    def weighted(self, weights):
        z = self.z.reshape(len(weights), N_ROWS, -1)
        return np.einsum("mia,mki,kib->ab", z, weights, z, optimize=True)

    def whole_factor(self, lambdas=None):
        pairs = zip(lambdas or self.lambdas, self.counts, strict=True)
        return block_diag(*(np.kron(factor, np.eye(count)) for factor, count in pairs))

    def dense(self, lambdas=None, zz=None, zx=None):
        """H and C."""
        factor = self.whole_factor(lambdas)
        zz, zx = self.zz if zz is None else zz, self.zx if zx is None else zx
        curvature = np.eye(len(factor)) + factor.T @ zz @ factor
        taken = zx.T @ factor @ np.linalg.solve(curvature, factor.T @ zx)
        return curvature, self.x.T @ self.x - taken

    def function(self, **changes):
        """F = -½ log |H| + ⟨S, C⟩, for complex arguments too."""
        curvature, schur = self.dense(**changes)
        return -0.5 * np.log(np.linalg.det(curvature)) + (self.schur_gradient * schur).sum()

    def positions(self, level):
        """Of a level's effects, (q, n_groups)."""
        return effects_of(self.shapes, level, np.arange(len(self.zz)))

    def blocks(self, matrix, level):
        at = self.positions(level)
        return matrix[at[:, None], at]

    def differentiate(self, top_gradient=NO_TOP):
        self.system.eliminate(self.factors)
        return self.system.factor_gradient(self.factors, self.schur_gradient, top_gradient)

    def assert_factor_gradient(self, stack, function):
        moves = [np.tril(self.random.normal(size=factor.shape)) for factor in self.lambdas]
        gradient = over_groups(self.shapes, stack) @ np.concatenate([m.ravel() for m in moves])
        expected = derivative(
            lambda t: function([f + t * m for f, m in zip(self.lambdas, moves, strict=True)])
        )
        assert gradient == close(expected)


def derivative(function):
    """At zero, by a complex step, which loses no digits."""
    return function(1e-30j).imag / 1e-30


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-9)


@pytest.fixture(params=STRUCTURES)
def structure(request):
    return request.param


@pytest.fixture(params=["rows", "rows and extra columns", "weights", "weights of two predictors"])
def case(request, structure):
    if request.param.startswith("rows"):
        return Case(structure, 3 if "extra" in request.param else 0).read_rows()
    m = 2 if "two" in request.param else 1
    case = Case(structure, 0, m)
    roots = case.random.normal(size=(m, m, N_ROWS))
    case.weights = np.ascontiguousarray(np.einsum("aci,bci->abi", roots, roots))
    case.set_weights(case.weights)
    return case


def test_the_products_are_those_of_each_group(case):
    assert case.system.gram == close(case.x.T @ case.x)
    for level in range(len(case.sizes)):
        with_z, with_x = case.system.products(level)
        assert with_z == close(case.blocks(case.zz, level))
        assert with_x == close(case.zx[case.positions(level)].swapaxes(1, 2))


def test_elimination_gives_the_determinant_the_complement_and_solutions(case):
    curvature, schur = case.dense()
    case.system.eliminate(2.0 * case.factors)
    log_determinant, complement = case.system.eliminate(case.factors)
    assert log_determinant == close(np.linalg.slogdet(curvature)[1])
    assert complement == close(schur)
    right = case.random.normal(size=len(curvature))
    solution = right.copy()
    case.system.solve(case.factors, solution)
    assert solution == close(np.linalg.solve(curvature, right))


def test_the_gradient_in_the_factors(case):
    case.assert_factor_gradient(case.differentiate(), lambda moved: case.function(lambdas=moved))


@pytest.mark.parametrize("n_extra", [1, 3])
def test_the_gradient_in_the_factors_from_a_gradient_of_rank_one(structure, n_extra):
    case = Case(structure, n_extra).read_rows()
    vector = case.random.normal(size=n_extra)
    case.schur_gradient = -np.outer(vector, vector)
    case.system.eliminate(case.factors)
    stack = case.system.rank_one_gradient(case.factors, vector)
    case.assert_factor_gradient(stack, lambda moved: case.function(lambdas=moved))


def test_the_gradient_in_each_groups_products(case):
    case.differentiate()
    for level in range(len(case.sizes)):
        at, move = case.positions(level), np.zeros(case.zz.shape)
        move[at[:, None], at] = case.random.normal(size=(len(at), *at.shape))
        move += move.T
        gradient = (case.system.product_gradient(level) * case.blocks(move, level)).sum()
        assert gradient == close(derivative(lambda t, m=move: case.function(zz=case.zz + t * m)))


def test_the_gradient_in_the_rows_weights(case):
    case.system = case.system.with_weight_gradient()
    case.differentiate()
    m = len(case.z) // N_ROWS
    move, gradient = case.random.normal(size=(m, m, N_ROWS)), np.ones((m, m, N_ROWS))
    move = move + move.swapaxes(0, 1)
    case.system.add_weight_gradient(case.groups, gradient)
    zz, zx = case.weighted(move), case.z.T * move[0, 0] @ case.x if case.x.size else case.zx
    expected = derivative(lambda t: case.function(zz=case.zz + t * zz, zx=case.zx + t * zx))
    assert ((gradient - 1.0) * move).sum() == close(expected)


def test_only_nested_groups_fall_into_clusters(structure):
    system = Case(structure, 0).system
    if structure in NESTED:
        assert system.clustered().shapes is system.shapes
    else:
        with pytest.raises(ValueError, match="independent clusters"):
            system.clustered()


@pytest.mark.parametrize("structure", NESTED)
def test_the_clusters_covariances_and_the_gradient_of_a_function_of_them(structure):
    case = Case(structure, 0).read_rows()
    top = len(case.sizes) - 1

    def curvatures(lambdas):
        covariances = case.blocks(np.linalg.inv(case.dense(lambdas)[0]), top)
        return np.linalg.inv(covariances.T).T

    case.system.eliminate(case.factors)
    root = case.system.clustered().top_root().T
    assert close(curvatures(None)) == np.linalg.inv(root @ root.mT).T
    weights = case.random.normal(size=root.T.shape)
    weights = np.ascontiguousarray(weights + weights.swapaxes(0, 1))
    stack = case.differentiate(weights.copy())
    case.assert_factor_gradient(stack, lambda moved: (weights * curvatures(moved)).sum())


@pytest.mark.parametrize("structure", NESTED)
def test_a_clustered_system_gives_its_extra_columns_by_choice_and_by_cluster(structure):
    case = Case(structure, 3).read_rows()
    system, chosen = case.system.clustered(), np.array([0, 2])
    narrow = system.with_only(chosen).eliminate(case.factors)[1]
    assert narrow == close(case.dense()[1][np.ix_(chosen, chosen)])
    mix, effects = case.random.normal(size=3), case.random.normal(size=len(case.zz))
    assert system.along_extra(mix) == close(case.zx @ mix)
    by_cluster = np.zeros((3, case.counts[-1]))
    system.subtract_by_top(effects, by_cluster)
    clusters = np.eye(case.counts[-1])[case.codes[-1]]
    assert by_cluster == close(-case.x.T * (case.z @ effects) @ clusters)


def test_one_module_knows_the_kinds_of_system_and_nothing_casts_or_tests_them():
    root, makers, casts = Path(tierfit.__file__).parent, set(), []
    for path in root.rglob("*.py"):
        name = path.relative_to(root).as_posix()
        if name.startswith("algebra/"):
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in (
                "tierfit.algebra.nested",
                "tierfit.algebra.crossed",
            ):
                makers.add(name)
            is_test = isinstance(node, ast.Call) and ast.unparse(node.func) in (
                "cast",
                "isinstance",
                "type",
                "hasattr",
            )
            if is_test and "system" in ast.unparse(node).lower():
                casts.append(f"{name}:{node.lineno}")
    assert (makers, casts) == ({"estimation/layout.py"}, [])
