UV := $(shell command -v uv || echo .uv/bin/uv)

.PHONY: all test

all: | $(UV)
	@command -v git >/dev/null || { echo "error: git is missing. Get it from git-scm.com."; exit 1; }
	@test -e .git || $(UV) run dvc config --local core.no_scm true
	$(UV) run dvc repro

test: | $(UV)
	$(UV) run pytest

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv
