PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
DATA ?= ../shared/data
# Tests start many processes, and each would compile its imports afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench faults lint install services services-down schemas heads

demo: $(VENV)/.product
	$(BIN)/groundstream demo

test: lint
	$(PYTHON) tests/services/manage.py around $(BIN)/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: $(VENV)/.dev
	$(PYTHON) tests/services/manage.py around $(BIN)/python -m tests.benchmarks.speed $(ARGS)

faults: $(VENV)/.dev
	$(BIN)/python -m tests.faults.suite $(ARGS)

install: $(VENV)/.dev

services:
	$(PYTHON) tests/services/manage.py up

services-down:
	$(PYTHON) tests/services/manage.py down

schemas: $(VENV)/.product
	$(BIN)/python -m groundstream.schemas schemas

# Rebuilds the shipped heads. The model card explains the choices.
SETS := toolace toolace_clean_turns agent_runs ragtruth_data2txt quintd ragtruth_qa
FIT = $(BIN)/groundstream fit $(SETS:%=$(DATA)/%.jsonl) --weight agent_runs.jsonl=3 --weight quintd.jsonl=0.5 \
	--max-flag-rate toolace_clean_turns.jsonl=1
MODEL_SHARES := toolace_clean_turns.jsonl=0.5 quintd.jsonl=0.3 ragtruth_qa.jsonl=0.3 rewrites=0.5
heads: $(VENV)/.product
	$(FIT) --profile lexical --out worker/groundstream/profiles/lexical
	$(FIT) --profile default --out worker/groundstream/profiles/default $(MODEL_SHARES:%=--model-share %)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "groundstream needs Python 3.11 or later; set PYTHON to one." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

# uv is much faster, but only pip reads pip.conf.
install_package = $(BIN)/uv pip install --quiet --python $(BIN)/python --editable '$(1)' || $(BIN)/pip install --editable '$(1)'

$(VENV)/.product: pyproject.toml | $(BIN)/pip
	$(call install_package,.)
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(call install_package,.[dev])
	@touch $@ $(VENV)/.product
