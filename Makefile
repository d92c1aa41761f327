PYTHON ?= python3
IN_VENV = ASSAY_PROGRESS=1 PATH="$(CURDIR)/.venv/bin:$$PATH"

.PHONY: all install test studies calibration local-model schemas

all: install
	$(IN_VENV) snakemake all --quiet=host

install: .venv/installed

test: .venv/installed-test
	$(IN_VENV) ASSAY_PROGRESS= pytest -n auto --dist worksteal

# Every bundled study that is free.
studies: install
	$(IN_VENV) snakemake all --quiet=host --config 'studies=studies/*.yaml'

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
