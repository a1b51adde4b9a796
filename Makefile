BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup demo quick test other-pythons unit lint stubs seeds mutation slow benchmarks

demo: setup
	$(BIN)/makemore demo

test: setup
	$(BIN)/pytest tests -q -n 2 --dist loadfile -m "not slow"

# The tests that start no process.
quick: setup
	$(BIN)/pytest tests -q -n 2 --dist loadfile -m quick

# The learner's side, installed from a handout on Python 3.13 and 3.15.
other-pythons: setup
	$(BIN)/pytest tests/bundles/test_other_pythons.py -q

# One unit, as in `make unit UNIT=7`.
unit: setup
	$(BIN)/python -m tests.one_unit $(UNIT)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

stubs: setup
	$(BIN)/python -m autograder.curriculum.stubs exercises

seeds: setup
	$(BIN)/python -m tests.corpus --seeds 200 --right-only

mutation: setup
	$(BIN)/python -m tests.mutation

slow: setup
	$(BIN)/pytest tests -q -m slow

benchmarks: setup
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.against_stock
	$(BIN)/python -m benchmarks.class_sizes
	$(BIN)/python -m benchmarks.untidy
	$(BIN)/python -m benchmarks.optimizations
	$(BIN)/python -m benchmarks.term
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.play

setup:
	@scripts/create-venv
