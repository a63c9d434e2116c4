# `make demo` and `make test` need make, a C compiler and Python 3.8 or later with venv.
PYTHON ?= python3
VENV ?= .venv
PYTEST_FLAGS ?=

BIN = $(VENV)/bin

# pip compiles nothing here, so without a cache every process would compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: engine demo test lint docs bench rpm deb clean

engine:
	@$(MAKE) --no-print-directory -s -C engine

# One stamp for each extra of pyproject.toml, so that the demo does not wait for the test tools.
$(VENV)/.with-%: pyproject.toml setup.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --disable-pip-version-check --editable '.[$*]'
	@touch $@

demo: engine $(VENV)/.with-site
	@$(BIN)/python -m udpmon.demo

test: engine $(VENV)/.with-site $(VENV)/.with-test
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: $(VENV)/.with-site $(VENV)/.with-lint
	BIN=$(BIN) .ci/lint

docs:
	$(PYTHON) packaging/result_reference.py >docs/reference/result.md

bench: engine $(VENV)/.with-site
	$(BIN)/python -m bench $(BENCH_FLAGS)

rpm deb:
	packaging/build $@

clean:
	rm -rf build dist src/*.egg-info
