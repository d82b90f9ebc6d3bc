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

# A plain install has neither the sources nor the libraries that only the tests bring. It does the main job, and then
# passes the tests of tables, which show the most of a new Python or pandas.
test-install:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(PYTHON) -m venv "$$folder/venv" && PATH="$$folder/venv/bin:$$PATH" && pip install --quiet . && cd "$$folder" && \
	doe doctor && doe init && doe run plan.yaml && doe analyze results.csv && \
	doe report results.csv -o report.html && doe report results.csv -o report.ipynb && \
	pip install --quiet pytest hypothesis openpyxl && pytest --quiet "$(CURDIR)/tests/tables"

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
