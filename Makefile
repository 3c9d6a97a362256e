PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint examples bench sweep engines lowest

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

# Times every question on small and large mirrors. For the options: make sweep ARGS=--help
sweep: .venv/bench
	@$(BIN)/python -m benchmarks.sweep $(ARGS)

# Checks that DuckDB and Spark give gadak's answers from its Parquet files. Spark needs Java 17.
engines: .venv/engines
	$(BIN)/python -m tests.engines $(ARGS)

# Runs the demo on the lowest versions that pyproject.toml allows. uv can pick those; pip cannot.
# The extras come second, because they ask for newer versions of some libraries.
LOWEST := .venv/lowest
INSTALL_LOWEST := $(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --editable
lowest: export GADAK_DB := $(LOWEST)/demo.db
lowest: $(BIN)/gadak
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(INSTALL_LOWEST) .
	$(LOWEST)/bin/gadak demo --db $(LOWEST)/demo.db
	$(LOWEST)/bin/gadak report --out $(LOWEST)/report.html
	$(LOWEST)/bin/gadak sql --out $(LOWEST)/issues.xlsx "select key from issues"
	printf 'Issue key,Summary,Status,Created\nA-1,One,Open,05/lut/24 10:00\n' > $(LOWEST)/polish.csv
	$(LOWEST)/bin/gadak import --language pl --db $(LOWEST)/imported.db $(LOWEST)/polish.csv
	$(INSTALL_LOWEST) ".[charts,mcp,parquet]"
	$(LOWEST)/bin/gadak sql --out $(LOWEST)/issues.png "select status, count(*) from issues group by 1"
	$(LOWEST)/bin/gadak sql --out $(LOWEST)/issues.parquet "select key from issues"
	$(LOWEST)/bin/gadak mcp < /dev/null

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
