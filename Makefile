# Each target does its own set-up, in .venv, .agents, .model and .bench.
# It needs Python 3.11+ and make.
PYTHON ?= python3
SYSTEM_PYTHON ?= /usr/bin/python3
BIN := .venv/bin
INSTALL := install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'

# Tests are handed out one at a time, since a few take a thousand times as long as most.
PARALLEL := -q -n auto --maxschedchunk 1
QUICK_SCENARIOS := approvals finishing_edits guards identity merging permissions retries \
	stored_state tick when
QUICK := $(PARALLEL) --hypothesis-profile quick tests/unit $(QUICK_SCENARIOS:%=tests/scenarios/test_%.py)

# Else each of pytest's workers would compile every test again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-mac-disk test-not-root test-system-python
.PHONY: test-agents test-agents-not-root test-model test-install test-timer lint docs bench clean

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(INSTALL)
	touch $@

# Debian's Python cannot give a venv its own pip until python3-venv is installed.
.venv-system/ready: .venv/ready
	$(SYSTEM_PYTHON) -m venv --without-pip .venv-system
	$(BIN)/pip --python .venv-system/bin/python $(INSTALL)
	touch $@

.agents/ready: tests/agents/package.json
	mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

demo: .venv/ready
	$(BIN)/reconcile demo

test: .venv/ready
	$(BIN)/pytest --ram-disk $(PARALLEL)

test-quick: .venv/ready
	$(BIN)/pytest --ram-disk $(QUICK)

# The scenarios on a mount that names files as a Mac does. Needs FUSE; skips elsewhere.
test-mac-disk: .venv/ready
	$(BIN)/pytest --ram-disk --mac-disk $(PARALLEL) tests/scenarios

# The quick tests as a user whom, unlike root, a file's permissions can stop.
test-not-root: .venv/ready
	SYSTEM_PYTHON=$(SYSTEM_PYTHON) .ci/pytest-not-root $(QUICK)

# The quick tests and the demo on the system's own Python, which on Debian 12 is 3.11.2.
# These keep their vaults on the real disk, which reuses inodes as a RAM disk does not.
test-system-python: .venv-system/ready
	.venv-system/bin/python --version
	.venv-system/bin/pytest $(QUICK)
	scratch="$$(mktemp -d)" && trap 'rm -rf "$$scratch"' EXIT && \
	PATH="$(CURDIR)/.venv-system/bin:$$PATH" RECONCILE_CACHE_DIR="$$scratch/cache" \
	reconcile demo "$$scratch/demo"

# Needs Node.js 20+. The real CLIs talk only to a model stub on loopback.
test-agents: .venv/ready .agents/ready
	$(BIN)/pytest -q -m agents

# The sandbox's promises with the real CLIs, as a user who is not root.
test-agents-not-root: .venv/ready .agents/ready
	SYSTEM_PYTHON=$(SYSTEM_PYTHON) WITH_AGENTS=1 .ci/pytest-not-root -q -rs -m agents \
		tests/agents/test_sandbox.py

# Needs micromamba and 1.5 GB for llama.cpp and a small model; skips if those cannot be had.
test-model: .venv/ready
	$(BIN)/pytest -q -rs -m model

test-install: .venv/ready
	$(BIN)/pytest -q -m install

# Needs root and systemd's binaries; skips elsewhere.
test-timer: .venv/ready
	$(BIN)/pytest -q -rs -m systemd

# Needs git, and about 25 minutes. For less: make bench BENCH='idle-10k --scale 0.1'
bench: .venv/ready
	$(BIN)/python -m benchmarks $(BENCH)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict --platform linux reconcile
	$(BIN)/mypy --strict --platform darwin --cache-dir .mypy_cache/darwin reconcile
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/python docs/generate.py

clean:
	rm -rf .venv .venv-system .agents .model .bench reconcile-demo
