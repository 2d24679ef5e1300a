# `make run UV=` installs with pip though uv is there. PYTHON names the interpreter for a new .venv.
UV ?= $(shell command -v uv 2>/dev/null)
BIN := .venv/bin

ifeq ($(UV),)
VENV := $(or $(PYTHON),python3) -m venv
# Compiling every module of every package would take most of a minute, in silence.
INSTALL := $(BIN)/pip install --disable-pip-version-check --no-compile
WAIT := pip takes about a minute, and uv would take seconds
else
VENV := "$(UV)" venv --quiet --seed --allow-existing $(if $(PYTHON),--python $(PYTHON))
INSTALL := "$(UV)" pip install --python .venv
WAIT := uv takes some seconds
endif

.PHONY: run test lint

run: .venv/.app
	@echo "==> Starting kappalab"
	$(BIN)/kappalab

# With every core taken, numpy's idle threads would only spin.
test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@echo "==> Making a Python environment in .venv"
	@$(VENV) .venv

.venv/.app: pyproject.toml | $(BIN)/pip
	@echo "==> Installing kappalab, this once: $(WAIT)"
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	@echo "==> Installing kappalab and its development tools, this once: $(WAIT)"
	@$(INSTALL) --editable ".[dev]"
	@touch $@ .venv/.app
