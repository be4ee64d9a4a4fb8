PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
LOWEST := .venv-lowest

SOURCE := schemas promptaste_core tasks flows deployments
# A tree of links to the source, under the names by which it is imported. Editors and mypy follow these.
LINKS := build/__editable__.promptaste-*

.PHONY: install demo quick test lowest lint lock

install: $(READY)

# A folder changes when it gains or loses a file, which then needs its link.
$(READY): pyproject.toml constraints.txt $(shell find $(SOURCE) -type d -not -name __pycache__)
	test -d .venv || $(PYTHON) -m venv .venv
	rm -rf $(LINKS)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]' --config-settings editable_mode=strict
	touch $@

# `make demo RECIPE=smoke` is quick. Its weak model gets a store of its own.
demo: $(READY)
	$(if $(RECIPE),PROMPTASTE_HOME=demo/store PROMPTASTE_RECIPE=$(RECIPE)) $(BIN)/promptaste report examples/hotel-reviews.csv --by hotel --out demo/report.html

quick: $(READY)
	$(BIN)/pytest -m 'not slow'

test: $(READY)
	$(BIN)/pytest

# pip installs PyTorch, so that its settings choose the build, as for .venv. The test tools then have to fit in.
lowest:
	rm -rf $(LOWEST) build/lib
	$(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --constraint constraints.txt --no-deps uv torch
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: -r pyproject.toml
	$(LOWEST)/bin/pip freeze > $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt '.[dev]'
	$(LOWEST)/bin/pytest -m 'not slow'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/check_types.py

# Pins what is installed. Upgrade packages in .venv first.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -v -i -E '^(nvidia-|cuda-|triton)' > constraints.txt
