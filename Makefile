# Needs only make and Python 3.11 or later. Set PYTHON to choose the interpreter.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet -c constraints.txt

.PHONY: run test lint constraints

run: .venv/run.stamp
	@$(BIN)/tierfit serve $(if $(PORT),--port $(PORT))

test: lint
	@$(BIN)/python tests/programs.py
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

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
