PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := protocols/examples/diagnostic-accuracy

.PHONY: demo test test-minimum lint validation benchmark growth docs

demo: .venv/installed
	mkdir -p out/demo/study
	cp $(EXAMPLE)/* out/demo/study
	$(BIN)/protocolkit lock out/demo/study/protocol.yaml
	$(BIN)/protocolkit run out/demo/study/protocol.yaml out/demo/study/data.csv --out out/demo

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto

# The oldest release of each dependency that pyproject.toml allows, in an environment of its own.
test-minimum: .venv/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/minimum
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct pyproject.toml -o build/minimum/requirements.txt
	$(BIN)/uv pip install --quiet --python build/minimum -r build/minimum/requirements.txt --editable '.[test]'
	OMP_NUM_THREADS=1 build/minimum/bin/pytest -q -n auto

validation: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.validation

benchmark: .venv/installed
	$(BIN)/python -m benchmarks.speed.beside_r

growth: .venv/installed
	$(BIN)/python -m benchmarks.speed.growth

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate_reference.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/python -m compileall -q protocolkit
	touch $@

.venv/installed-lint: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@
