PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test test-slurm lint

run: $(READY)
	$(BIN)/deceiver run pong $(ARGS)

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

test-slurm: $(READY)
	$(BIN)/pytest -m slurm $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
