PYTHON ?= python3
CHART ?= .
CHARTS ?= charts-under-test
FAST := tests/checks/render/test_examples.py tests/checks/render/tracing/test_causes.py tests/checks/render/upgrades/test_upgrades.py tests/apply/test_yaml_edit.py
BIN := .venv/bin

.PHONY: check demo test test-fast browser lint bench docs

check: $(BIN)/helmidem
	@$(BIN)/helmidem check "$(CHART)"

demo: $(BIN)/helmidem
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	echo '$$ helmidem check charts-under-test/mesh --write-values fix.yaml' && \
	{ $(BIN)/helmidem check charts-under-test/mesh --write-values "$$folder/fix.yaml"; test $$? = 1; } && \
	printf '\n%s\n' '$$ helmidem check charts-under-test/mesh -f fix.yaml' && \
	$(BIN)/helmidem check charts-under-test/mesh -f "$$folder/fix.yaml"

test:
	@$(MAKE) --no-print-directory --jobs 2 lint browser
	$(BIN)/pytest -n auto --dist loadgroup --no-loadscope-reorder

# The engine and the units, with one Helm and no server.
test-fast: .venv/.dev
	$(BIN)/pytest -n auto -q -m "not slow" -k "not helm3" $(FAST)

browser:
	@sh scripts/get-browser.sh

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(BIN)/helmidem
	$(BIN)/python benchmarks/speed.py "$(CHARTS)"

docs: $(BIN)/helmidem
	$(BIN)/python docs/generate_rules.py > docs/reference/rules.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/helmidem: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
