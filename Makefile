PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint

demo: $(READY)
	$(BIN)/knockon demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# The checkers look for a folder named after the package.
	@mkdir -p build/source/knockon
	@for part in warehouse ml report flows; do ln -sfn ../../../$$part build/source/knockon/$$part; done
	$(BIN)/mypy
	PYTHONPATH=build/source $(BIN)/lint-imports
	$(BIN)/sqlfluff lint warehouse/models --processes 2

# torch goes first and alone: as another package's dependency it can bring gigabytes of CUDA.
$(READY): requirements.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep '^torch==' requirements.txt)
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
