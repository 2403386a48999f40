PYTHON ?= python3
BIN := .venv/bin
TESTS := not soak

.PHONY: demo test soak lint models evaluate benchmark generate

demo: .venv/ready
	$(BIN)/thermowatch demo $(ARGS)

# Bytecode and kernels are written once, for all workers. Tests wait a lot, so three workers share two cores.
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv/ready
	$(BIN)/python -m tests.support.kernels
	$(BIN)/pytest --numprocesses 3 --dist worksteal -m "$(TESTS)" $(ARGS)

soak: TESTS := soak
soak: test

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
