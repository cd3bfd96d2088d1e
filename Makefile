UV := $(shell command -v uv || echo .uv/bin/uv)
# DVC starts each stage with a plain `python`, which must be this environment's.
RUN := PATH="$(CURDIR)/.venv/bin:$$PATH"

.PHONY: all test test-all lint

all: .venv/installed
	@command -v git >/dev/null || { echo "error: git is missing. Get it from git-scm.com."; exit 1; }
	@test -e .git || $(RUN) dvc config --local core.no_scm true
	$(RUN) dvc repro

test: .venv/installed
	$(RUN) pytest

test-all: .venv/installed
	$(RUN) pytest -m ''

lint: .venv/installed
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

.venv/installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --allow-existing .venv
	$(UV) pip install --python .venv --exact --constraints constraints.txt --editable . --group dev
	touch $@

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv
