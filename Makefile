PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# Bytecode is written on first import. Without it every stage would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: repro quick test test-all lint install

repro: .venv/installed
	$(BIN)/cnaqanet run

quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-all: test

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed
