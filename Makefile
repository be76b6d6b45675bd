PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install
MARKS = not slow
SOURCE = agents base broker lab noise scenarios

.PHONY: install demo test test-all pytest lint types soak trainers bench

install: $(VENV)/.has-core

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable '.[$*]'
	touch $@

# MPE2 cannot be imported with the last PettingZoo that declares Python 3.15.
$(VENV)/.has-peers: INSTALL += --ignore-requires-python

# Results are never overwritten, so each demo gets a folder of its own.
demo: install
	@set -e; mkdir -p results; out=$$(mktemp -d results/demo-XXXX); \
	for run in "asrl robots=3 concepts=4" box-pushing foraging; do \
		printf '\n$$ hubbub run %s radio.loss=0.1 --seed 1\n' "$$run"; \
		$(BIN)/hubbub run $$run radio.loss=0.1 --seed 1 --out "$$out/$${run%% *}"; \
	done; \
	printf '\nOpen these reports in a browser:\n'; \
	for folder in "$$out"/*; do $(BIN)/hubbub report "$$folder"; done

test: $(VENV)/.has-dev
	$(MAKE) lint types pytest

test-all:
	$(MAKE) test MARKS=

# Compiled first, as with PYTHONDONTWRITEBYTECODE each of the tests' many processes would do it again.
pytest:
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/pytest --numprocesses=auto --dist=worksteal --quiet -m '$(MARKS)'

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow pyproject.toml's folder mapping, so it reads a copy laid out as installed.
types:
	tree=$$(mktemp -d) && trap 'rm -r "$$tree"' EXIT && \
	cp -Rp lab "$$tree/hubbub" && cp -Rp $(filter-out lab,$(SOURCE)) "$$tree/hubbub" && \
	MYPYPATH="$$tree" $(BIN)/mypy --package hubbub

soak: $(VENV)/.has-dev
	$(BIN)/python tests/soak --cases 1000 --seed 0 --jobs 3

trainers: $(VENV)/.has-trainers
	$(BIN)/pytest --quiet tests/trainers/check_trainers.py

# Each script exits with 1 if it misses a target; the rest still run.
bench: $(VENV)/.has-dev $(VENV)/.has-peers
	@status=0; for script in $(filter-out %/commands.py %/figures.py,$(wildcard benchmarks/*.py)); do \
		printf '\n%s\n\n' "$$script"; $(BIN)/python "$$script" || status=1; \
	done; exit $$status
