PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := .venv/ready
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

CLAUDE_CODE := 2.1.358
CLIENT := .venv/claude-code-$(CLAUDE_CODE)
ifeq ($(shell uname),Linux)
ONLY_LOOPBACK := unshare --map-root-user --net $(BIN)/python -m e2e.loopback
endif

.PHONY: demo test test-all soak e2e bench lint generate

demo: $(READY)
	$(BIN)/python docs/demo.py

test: lint
	$(PYTEST) -m "not slow"

test-all: lint $(READY)-for-models
	$(PYTEST)

soak: $(READY)
	SOAK=$(or $(SOAK),20) $(PYTEST) -m soak

e2e: $(READY) $(CLIENT)/ready
	E2E_CLIENT=$(CLIENT) $(ONLY_LOOPBACK) $(PYTEST) e2e

bench: $(READY)
	$(BIN)/python -m benchmarks.side_by_side $(if $(DATA),"$(DATA)") $(OPTIONS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

generate: $(READY)
	$(BIN)/python -m tests.generated

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(READY)-for-models: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[models]'
	touch $@

$(CLIENT)/ready: | $(READY)
	npm install --silent --ignore-scripts --prefix $(CLIENT) @anthropic-ai/claude-code@$(CLAUDE_CODE)
	touch $@
