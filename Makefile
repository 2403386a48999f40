PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint models evaluate benchmark generate

demo: .venv/ready
	$(BIN)/thermowatch demo $(ARGS)

# Tests start the program many times, so its bytecode is written first. They also wait a lot, so three share two cores.
test: .venv/ready
	$(BIN)/python -m compileall -q models monitor simulators
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

models: .venv/ready
	OMP_NUM_THREADS=1 $(BIN)/python -m pretrain $(ARGS)

evaluate: .venv/ready
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.evaluation $(ARGS)

benchmark: .venv/ready .venv/peer
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.benchmark $(ARGS)

generate: .venv/ready
	$(BIN)/python -m tests.support.reference > docs/reference.md
	$(BIN)/python -m deploy.generate

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@

# The benchmark's peer pins other versions of our libraries, so it lives apart.
.venv/peer: | .venv/ready
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check mqtt-exporter==1.12.1
