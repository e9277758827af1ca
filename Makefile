ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif

BIN := .venv/$(SCRIPTS)
READY := .venv/.installed
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PARALLEL := -n 2 --dist worksteal

# The figures in the docs were measured with this torch, so `make lock ARGS=--upgrade` leaves it alone.
TORCH := 2.13.0

RESOLUTION.newest := highest
RESOLUTION.lowest := lowest-direct
SOAKS := soak-kills soak-disks soak-games soak-growth

.PHONY: run test test-newest test-lowest test-slurm soak $(SOAKS) lint lock uv

run: $(READY)
	$(BIN)/deceiver run boxing $(ARGS)

test: $(READY)
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# Snapshots hold what the locked textual and rich draw, so they are left out. Other tests drive those screens.
test-newest test-lowest: test-%: uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-$*
	$(BIN)/uv pip install --python .venv-$* --resolution $(RESOLUTION.$*) --only-binary :all: \
		--compile-bytecode --requirements pyproject.toml --extra dev --editable .
	.venv-$*/$(SCRIPTS)/pytest $(PARALLEL) --ignore tests/console/tui/test_snapshots.py $(ARGS)

test-slurm: $(READY)
	$(BIN)/pytest -m slurm $(ARGS)

soak: $(SOAKS)

$(SOAKS): soak-%: $(READY)
	$(BIN)/pytest -m soak -s tests/soak/test_$*.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python src/without-links/lint.py $(ARGS)

lock: uv
	echo torch==$(TORCH) | $(BIN)/uv pip compile pyproject.toml - --all-extras --universal --python-version 3.11 \
		--quiet --no-annotate --custom-compile-command "make lock" --output-file constraints.txt $(ARGS)

# Apart from $(READY), which cannot be made while the lock contradicts pyproject.toml.
uv: | .venv
	$(INSTALL) uv

.venv:
	$(PYTHON) -m venv $@

# pip would fetch the newest build backend into an isolated environment, whatever the lock says.
$(READY): pyproject.toml constraints.txt | .venv
	$(INSTALL) hatchling
	$(INSTALL) --no-build-isolation --editable ".[dev]"
	touch $@
