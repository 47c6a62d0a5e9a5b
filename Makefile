PYTHON ?= python3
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

# torch goes first and alone: as another package's dependency it can bring gigabytes of CUDA.
$(READY): requirements.txt pyproject.toml setup.py
	@test -d .venv || $(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit(\
	"knockon needs Python 3.11 to 3.13, and this is %d.%d. Name another, as in: make PYTHON=python3.13" % sys.version_info[:2])'
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep '^torch==' requirements.txt)
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
