# Everything lands in .venv; uv is fetched into .tools if it is not on the PATH.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
COMPILE = $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-header --no-annotate
# Idle BLAS threads spin: they take cores from other tests, and swell the CPU times of benchmarks.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 \
	--dist worksteal

# The suite starts many processes, and each would otherwise compile Django and SciPy afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-postgres test-ml test-readers lint wheel bench faults lock

demo: install  ## Serve a benchmark in progress; PORT=8000
	$(BIN)/factbench serve --demo --port $(or $(PORT),8000)

install: .venv/installed

test: install  ## The suite, on SQLite, with no service needed
	$(PYTEST) $(ARGS)

test-postgres: install  ## The tests that use a database, on PostgreSQL, and a real worker on Redis
	TEST_DATABASE_URL=$(or $(TEST_DATABASE_URL),postgresql://postgres@127.0.0.1:5432/postgres) \
		$(PYTEST) -m "(database or services) and not ml and not readers" $(ARGS)

test-ml: install  ## BERTScore and the local judge; downloads torch and two models
	$(UV) pip install --quiet --python $(BIN)/python --editable ".[ml]"
	$(BIN)/pytest -m ml $(ARGS)

test-readers: install  ## Open an export with Hugging Face's datasets and with mlcroissant
	$(UV) pip install --quiet --python $(BIN)/python --group readers --constraint requirements.lock
	HF_HUB_OFFLINE=1 $(BIN)/pytest -m readers tests/factbench/opendata $(ARGS)

lint: install  ## ruff, mypy, import rules, and no missing migration
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --settings tests.settings --pythonpath .

wheel: install  ## Build the wheel, install it outside the checkout, and run it
	$(BIN)/python -m tests.installs --uv $(UV) $(ARGS)

bench: install  ## Speed and memory, each beside a peer; ARGS="fit load" runs some
	$(UV) pip install --quiet --python $(BIN)/python --group bench --constraint requirements.lock
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.perf $(ARGS)

faults: install  ## Kill, restart and starve a production stack under load
	$(BIN)/python -m tests.faults $(ARGS)

lock: | $(UV)  ## Pin every dependency; ARGS=--upgrade moves the pins
	$(COMPILE) --group dev --output-file requirements.lock $(ARGS)

.venv/installed: pyproject.toml requirements.lock | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python $(BIN)/python --requirement requirements.lock --editable .
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
