PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-annotate --no-header pyproject.toml

.PHONY: install figures paper test test-browser lint lab students bench notebooks lock

install: .venv/installed

.venv/installed: requirements/dev.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or later is needed: make PYTHON=...')"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) -r requirements/dev.txt
	$(PIP) --no-deps --no-build-isolation -e .
	touch $@

.venv/extra-%: .venv/installed requirements/%.txt
	$(PIP) -r requirements/$*.txt
	touch $@

figures: install
	$(BIN)/genecircuits figures --out build

paper: install
	$(BIN)/genecircuits figures --profile paper --out figures

test: install
	$(BIN)/python -m pytest -n 2 --dist worksteal

# Needs Chromium.
test-browser: .venv/extra-browser
	$(BIN)/python -m pytest tests/browser/test_jupyterlab.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: install
	$(BIN)/jupyter lab --ip=127.0.0.1 notebooks

students: install
	$(BIN)/genecircuits students --out students

bench: .venv/extra-bench
	$(BIN)/python -m benchmarks

notebooks: install
	$(BIN)/python tools/refresh_notebooks.py

# Needs uv.
lock:
	$(LOCK) --extra dev -o requirements/dev.txt
	$(LOCK) --extra bench --constraint requirements/dev.txt -o requirements/bench.txt
	$(LOCK) --extra browser --constraint requirements/dev.txt -o requirements/browser.txt
