PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test check bench presets

# Each stamp is remade when the dependencies change.
.venv/app.stamp: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Lookback needs Python 3.11 or newer. Try: make PYTHON=python3.12 run")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%.stamp: .venv/app.stamp
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

setup: .venv/app.stamp

run: setup
	$(BIN)/streamlit run app.py

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench.stamp
	$(BIN)/python -m benchmarks.training_step
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.waiting
	$(BIN)/python -m benchmarks.interfaces
	$(BIN)/python -m benchmarks.classroom

presets: setup
	$(BIN)/python -m benchmarks.presets
