PYTHON ?= python3
BIN := .venv/bin

export ORT_DISABLE_TELEMETRY := 1
export HF_HUB_DISABLE_TELEMETRY := 1
# uv otherwise ignores the machine's certificate authorities, which company mirrors rely on.
export UV_SYSTEM_CERTS := 1

.PHONY: demo test lint docs lock bench

demo: .venv/installed
	@scripts/system-packages openssh-client
	$(BIN)/autofix demo

test: lint .venv/servers/unpacked
	@scripts/system-packages openssh-client tmux bubblewrap zsh busybox tesseract-ocr \
		fonts-dejavu-core
	$(BIN)/python -m tests.support.hindsight
	$(BIN)/python -m tests.support.powershell
	$(BIN)/pytest -q -n 3 --dist loadgroup

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/reference.py --check

docs: .venv/installed
	$(BIN)/python scripts/reference.py

lock: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate pyproject.toml -o requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/system-packages python3-venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	@echo "Installing autofix and its Python packages into .venv"
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	@touch $@

.venv/servers/unpacked: scripts/unpack-servers | $(BIN)/uv
	scripts/unpack-servers .venv/servers
	@touch $@
