VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
READY := .venv/ready
# The tests fill the cores with processes, so the libraries' own threads would only take turns. glibc would otherwise ask
# the system for each array's memory anew.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MALLOC_TOP_PAD_=67108864 MALLOC_MMAP_THRESHOLD_=33554432 $(BIN)/pytest

.PHONY: demo test quick lint

demo: $(READY)
	@$(BIN)/knockon demo

test: lint
	$(BIN)/sqlfluff lint warehouse/models --processes 2
	@# A third process uses the time in which a test waits for a server or a schedule.
	$(PYTEST) --numprocesses 3

quick: lint
	$(PYTEST) --numprocesses 2 -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# The checkers look for one folder named after the package.
	@rm -rf build/source && mkdir -p build/source/knockon
	@for part in knockon/* warehouse ml report flows; do ln -s ../../../$$part build/source/knockon/; done
	cd build/source && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy
	cd build/source && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

$(READY): requirements.txt pyproject.toml setup.py .python-version
	@$(PYTHON) -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null || \
	{ echo "knockon needs Python $(VERSION). Say where it is, as in: make PYTHON=/path/to/python$(VERSION)" >&2; exit 1; }
	$(BIN)/python --version 2>/dev/null | grep -qF 'Python $(VERSION).' || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
