PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

SOAKS := soak-kills soak-disks soak-games soak-growth

.PHONY: run test test-slurm soak $(SOAKS) lint

run: $(READY)
	$(BIN)/deceiver run pong $(ARGS)

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

test-slurm: $(READY)
	$(BIN)/pytest -m slurm $(ARGS)

soak: $(SOAKS)

$(SOAKS): soak-%: $(READY)
	$(BIN)/pytest -m soak -s tests/soak/test_$*.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
