PYTHON ?= python3
IN_VENV = PATH="$(CURDIR)/.venv/bin:$$PATH"

.PHONY: all install test studies calibration local-model schemas

all: install
	$(IN_VENV) snakemake all

install: .venv/installed

test: .venv/installed-test
	$(IN_VENV) pytest -n auto --dist worksteal

# Every bundled study that is free.
studies: install
	$(IN_VENV) snakemake all --config 'studies=studies/*.yaml'

calibration: install
	$(IN_VENV) python benchmarks/calibration.py

local-model: .venv/installed-local-model
	$(IN_VENV) python examples/local-model/run.py

schemas: install
	$(IN_VENV) python -m assay.reference

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	.venv/bin/python -m pip install --quiet --editable '.[$*]'
	touch $@
