# Each target does its own set-up, in .venv, .agents and .bench. It needs Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-agents test-install test-timer lint docs bench clean

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

.agents/ready: tests/agents/package.json
	mkdir -p .agents
	cp $< .agents/
	npm install --prefix .agents --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

demo: .venv/ready
	$(BIN)/reconcile demo

test: .venv/ready
	$(BIN)/pytest -q -n auto

# Needs Node.js 20+. The real CLIs talk only to a model stub on loopback.
test-agents: .venv/ready .agents/ready
	$(BIN)/pytest -q -m agents

test-install: .venv/ready
	$(BIN)/pytest -q -m install

# Needs root and systemd's binaries; skips elsewhere.
test-timer: .venv/ready
	$(BIN)/pytest -q -rs -m systemd

# Needs git, and about 15 minutes. For less: make bench BENCH='idle-10k --scale 0.1'
bench: .venv/ready
	$(BIN)/python -m benchmarks $(BENCH)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict reconcile
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/python docs/generate.py

clean:
	rm -rf .venv .agents .bench reconcile-demo
