PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint examples bench engines

demo: $(BIN)/gadak
	@$(BIN)/gadak demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# For the options: make bench ARGS=--help
bench: .venv/bench
	@$(BIN)/python -m benchmarks $(ARGS)

# Checks that DuckDB and Spark give gadak's answers from its Parquet files. Spark needs Java 17.
engines: .venv/engines
	$(BIN)/python -m tests.engines $(ARGS)

# The files that are made from the code. Tests fail when they are out of date.
examples: .venv/dev
	$(BIN)/python -m tests.support.generated

$(BIN)/gadak: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/dev: $(BIN)/gadak
	$(BIN)/python -m pip install --quiet --editable . --group dev
	@touch $@

.venv/engines: $(BIN)/gadak
	$(BIN)/python -m pip install --quiet --editable . --group engines
	@touch $@

.venv/bench: $(BIN)/gadak
	$(BIN)/python -m pip install --quiet --editable . --group bench
	@touch $@
