PYTHON ?= python3
RECIPE ?= default
BIN := .venv/bin
READY := .venv/ready

.PHONY: install demo test lint lock

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/promptaste build hotel --recipe $(RECIPE) --out demo/model
	$(BIN)/promptaste report demo/model examples/hotel-reviews.csv --by hotel --out demo/report.html

test: $(READY)
	$(BIN)/pytest

# mypy cannot follow an editable install's mapping of folders, so it reads an installed copy.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --no-compile --target build/typed .
	$(BIN)/mypy build/typed/promptaste

# Pins what is installed. Upgrade packages in .venv first.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -v -i -E '^(nvidia-|cuda-|triton)' > constraints.txt
