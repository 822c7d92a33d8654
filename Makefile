PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH)
PROTOS := $(wildcard protos/spotcore/api/v1/*.proto)

.PHONY: demo test lowest lint api stubs benchmark image-test

demo: .venv/.product
	$(BIN)/spotcore demo --out spotcore-demo --overwrite

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The demo, on the lowest version of each dependency that pyproject.toml allows.
lowest: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --requirement pyproject.toml --editable .
	.venv/lowest/bin/spotcore demo --out .venv/lowest/demo

lint: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings libs
	node_modules/.bin/tsc

api: .venv/.dev
	$(BIN)/python docs/make_api.py

stubs: .venv/.dev
	$(BIN)/python -m grpc_tools.protoc -Iprotos --python_out=libs --pyi_out=libs --grpc_python_out=libs $(PROTOS)

benchmark: .venv/.peers
	$(BIN)/python -m benchmarks

image-test:
	docker/test-image

node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
