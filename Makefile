PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
DATA ?= ../shared/data
# Tests on Kafka mostly wait, so there are more jobs than a small machine has cores. Each keeps torch to one thread.
TEST_JOBS ?= 3
# Tests start many processes, and each would compile its imports afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench faults lint install services services-down schemas heads

demo: $(VENV)/.product
	$(BIN)/groundstream demo $(addprefix --runs ,$(wildcard $(DATA)/agents_labelled.jsonl))

test: lint
	$(BIN)/python tests/services/browser.py
	OMP_NUM_THREADS=1 $(PYTHON) tests/services/manage.py around $(BIN)/pytest -n $(TEST_JOBS) --dist loadfile $(ARGS)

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

# Rebuilds the shipped weights: the word heads, then on top of them the claim reader and the claim heads.
# The model card explains the choices.
PROFILES := worker/groundstream/profiles
LEFT_OUT ?= build/left-out
by_file = $(foreach pair,$(2),$(1) $(subst =,.jsonl=,$(pair)))
WORD_SETS := toolace toolace_clean_turns agent_runs ragtruth_data2txt quintd ragtruth_qa
FIT_WORDS = $(BIN)/groundstream fit $(WORD_SETS:%=$(DATA)/%.jsonl) --keep nothing --words-only --record-timeout 0 \
	$(call by_file,--weight,agent_runs=3 quintd=0.5) --max-flag-rate toolace_clean_turns.jsonl=1
CLAIM_SETS := toolace toolace_clean_turns ragtruth_data2txt infotabs_train d2teval ragtruth_qa agents_labelled agents agent_runs
FIT_CLAIMS = $(BIN)/groundstream fit $(CLAIM_SETS:%=$(DATA)/%.jsonl) --keep words --record-timeout 0 --family agent_runs.jsonl=tau \
	--reader-claims 24000 $(call by_file,--weight,agents_labelled=4 agents=0.75 agent_runs=0.75) \
	$(call by_file,--reader-share,toolace=2 toolace_clean_turns=2 ragtruth_data2txt=3.5 infotabs_train=1.2 d2teval=0.5) \
	$(call by_file,--reader-share,ragtruth_qa=0.5 agents_labelled=4 agents=5.5) --reader-share scenarios=3.5 \
	$(call by_file,--scorer-share,toolace=0.6 toolace_clean_turns=0.35 infotabs_train=0 d2teval=0 ragtruth_qa=0.15) \
	$(call by_file,--scorer-share,agents=0.45 agent_runs=0.3) \
	$(call by_file,--model-share,agents=0 agent_runs=0 ragtruth_qa=0) --model-share rewrites=0.3
heads: $(VENV)/.product
	$(FIT_WORDS) --profile lexical --out build/words/lexical
	$(FIT_WORDS) --profile default --out build/words/default --model-share rewrites=0.5 \
		$(call by_file,--model-share,toolace_clean_turns=0.5 quintd=0.3 ragtruth_qa=0.3)
	$(FIT_CLAIMS) --profile build/words/lexical --out $(PROFILES)/lexical --left-out $(LEFT_OUT)/lexical
	$(FIT_CLAIMS) --profile build/words/default --out $(PROFILES)/default --left-out $(LEFT_OUT)/default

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
