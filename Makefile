PYTHON ?= python$(file < .python-version)
CONFIG ?= quick
KILLS ?= 1000
VENV := .venv

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
PACKAGES := algorithms analysis config envs experiment paper_figures workflow

.PHONY: results install test test-slow test-bounds test-kills lint benchmark record-code

results: $(INSTALLED)
	$(BIN)/aerial run $(CONFIG)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -m "not slow" --numprocesses auto --maxprocesses 4 --dist worksteal

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow --numprocesses 2 --dist worksteal

# Compiled code checks no index, so a stray write shows only as a rare crash somewhere else.
# The tests of learning and of capturing are long, and reach no kernel that the others do not.
test-bounds: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -m "not slow" --numprocesses 2 --dist worksteal tests/algorithms tests/envs \
		--ignore tests/algorithms/test_learning.py --ignore tests/algorithms/test_capture.py

test-kills: $(INSTALLED)
	AERIAL_TEST_KILLS=$(KILLS) $(BIN)/pytest --capture=no tests/algorithms/test_kills.py

# Takes the present code and data as released, so that stored runs stay valid under them. The tests refuse
# if a battle or a short training run comes out differently, and say which version to raise.
record-code: $(INSTALLED)
	$(BIN)/pytest -q tests/envs/battle/test_versions.py tests/algorithms/test_same_bits.py
	$(BIN)/python -m tests.released_code

lint: $(INSTALLED) $(PACKAGES:%=.mypy_links/aerial/%)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p aerial
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

# Where these two are set, they pin NumPy to an older processor's kernels and understate the machine.
benchmark: $(INSTALLED)
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks $(ARGS)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

# mypy cannot follow the mapping of these folders to `aerial.*`, so it reads them through links.
.mypy_links/aerial/%:
	mkdir -p $(@D)
	ln -s ../../$* $@
