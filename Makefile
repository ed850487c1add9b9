PYTHON ?= python3
CLUSTER ?= .cluster
AS_ROOT := $(shell [ "$$(id -u)" = 0 ] || echo sudo --non-interactive)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint services cluster

run: $(INSTALLED)
	$(BIN)/gistmill summarize examples

test: $(INSTALLED) services
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

cluster: $(INSTALLED) services
	$(BIN)/gistmill cluster $(CLUSTER)

# Where they cannot be installed, the tests that need them skip and say so; in CI they fail.
services:
	-@{ command -v redis-server && { command -v initdb || ls /usr/lib/postgresql/*/bin/initdb; }; } >/dev/null 2>&1 \
	|| { $(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql redis-server; }

.env:
	umask 077; $(PYTHON) -c 'import secrets; [print(f"{name}_PASSWORD={secrets.token_hex(16)}") for name in ("POSTGRES", "REDIS", "FLOWER")]' > $@

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gistmill needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,ocr]'
	touch $@
