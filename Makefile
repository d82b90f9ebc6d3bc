PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-install lint schema

demo: .venv/demo-ready
	$(BIN)/doe init fem demo
	$(BIN)/doe run demo/plan.yaml -o demo/results.csv
	$(BIN)/doe analyze demo/results.csv
	$(BIN)/doe report demo/results.csv -o demo/report.ipynb
	$(BIN)/doe report demo/results.csv -o demo/report.html

test: .venv/dev-ready
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

# The main job from a plain install, which has neither the sources nor the libraries that only the tests bring.
test-install:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(PYTHON) -m venv "$$folder/venv" && "$$folder/venv/bin/pip" install --quiet . && \
	cd "$$folder" && PATH="$$folder/venv/bin:$$PATH" && \
	doe doctor && doe init && doe run plan.yaml && doe analyze results.csv && \
	doe report results.csv -o report.html && doe report results.csv -o report.ipynb

lint: .venv/dev-ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: .venv/demo-ready
	$(BIN)/python -m doe.plan.schema > docs/plan.schema.json

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-ready: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
