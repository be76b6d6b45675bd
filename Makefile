PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: install demo test lint types bench

install: $(VENV)/.has-core

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

test: $(VENV)/.has-dev
	$(MAKE) lint types
	$(BIN)/pytest --numprocesses=auto --quiet

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow pyproject.toml's folder mapping, so it reads a copy laid out as installed.
types:
	tree=$$(mktemp -d) && trap 'rm -r "$$tree"' EXIT && \
	cp -Rp lab "$$tree/hubbub" && cp -Rp agents broker noise scenarios "$$tree/hubbub" && \
	MYPYPATH="$$tree" $(BIN)/mypy --package hubbub
