# `make demo` and `make test` need make, a C compiler and Python 3.8 or later with venv.
PYTHON ?= python3
VENV ?= .venv
PYTEST_FLAGS ?=
# Many tests wait for a stream, so more workers than cores pay off.
WORKERS ?= 4

BIN = $(VENV)/bin

# pip compiles nothing here, so without a cache every process would compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: engine demo test test-all lint docs trial bench rpm deb clean

engine:
	@$(MAKE) --no-print-directory -s -C engine

# One stamp for each extra of pyproject.toml, so that the demo does not wait for the test tools.
$(VENV)/.with-%: pyproject.toml setup.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable '.[$*]'
	@touch $@

demo: engine $(VENV)/.with-site
	@$(BIN)/python -m udpmon.demo

# MARKS chooses tests by their markers. Paced tests need a quiet machine, so they run afterwards.
# pytest's status 5 means that no test was chosen.
test: MARKS ?= not slow
test-all: MARKS ?= slow or not slow
test test-all: engine $(VENV)/.with-site $(VENV)/.with-test
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal -m '($(MARKS)) and not paced' $(PYTEST_FLAGS)
	$(BIN)/python -m pytest -n 2 -m '($(MARKS)) and paced' $(PYTEST_FLAGS) || test $$? = 5

lint: $(VENV)/.with-site $(VENV)/.with-lint
	BIN=$(BIN) .ci/lint

docs:
	$(PYTHON) packaging/result_reference.py >docs/reference/result.md

trial: engine $(VENV)/.with-site
	@PYTHONPATH=tests $(BIN)/python -m lab.trial $(TRIAL_FLAGS)

bench: engine $(VENV)/.with-site
	$(BIN)/python -m bench $(BENCH_FLAGS)

rpm deb:
	packaging/build $@

clean:
	rm -rf build dist src/*.egg-info
