# Needs only make and Python 3.11 or later. Set PYTHON to choose the interpreter.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet -c constraints.txt

.PHONY: run test test-lowest lint types openapi constraints

run: .venv/run.stamp
	@$(BIN)/tierfit serve $(if $(PORT),--port $(PORT))

# Files run in their own order. Sorted by number of tests, the longest single tests would come last.
test: lint
	@$(BIN)/python tests/programs.py
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# The core, the command line and the service's main paths, with the oldest versions that
# pyproject.toml admits. Needs uv. Set LOWEST_TESTS=tests to run everything.
LOWEST_TESTS ?= tests/core $(patsubst %,tests/service/test_%.py,command_line simulation_commands \
	other_platforms fits_api api_examples guards lab_accounts lab_compose earlier_stores tutorial)
test-lowest:
	uv venv --quiet --clear --seed --python $(PYTHON) .venv-lowest
	uv pip compile --quiet --python .venv-lowest --resolution lowest-direct pyproject.toml \
		-o .venv-lowest/lowest.txt
	uv pip install --quiet --python .venv-lowest -c .venv-lowest/lowest.txt -e '.[test]'
	.venv-lowest/bin/pytest $(LOWEST_TESTS)

lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# Writes the library's keywords for type checkers, after a change to a request's schema.
types: .venv/test.stamp
	$(BIN)/python tools/write_types.py

# Rewrites the pinned description of the REST API, after a deliberate change to it.
openapi: .venv/test.stamp
	$(BIN)/python tests/pinned_openapi.py

# Pins what pyproject.toml asks for, on every platform. Needs uv.
constraints:
	uv pip compile --quiet --universal --python-version 3.11 --extra test --strip-extras \
		--no-annotate --no-header pyproject.toml -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tierfit needs Python 3.11 or later; try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing tierfit into .venv; the first time takes a minute or two."
	$(INSTALL) -e .
	@touch $@

.venv/test.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[test]'
	@touch .venv/run.stamp $@
