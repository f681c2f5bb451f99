# Every target creates .venv and installs what it needs. PYTHON picks the interpreter, and ARGS is
# passed on, as in `make run ARGS="--port 9000"` or `make test ARGS=tests/intake`.
PYTHON ?= python3
BIN := .venv/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
# A file's tests stay in one process, so that they share its servers and fitted results. The
# processes fill the cores, so threads for linear algebra would only compete with them.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
QUICK := -m "not slow" --ignore tests/browser --ignore tests/cluster

.PHONY: run check lowest test screens lint bench simulations browser servers pins

run: .venv/.run
	$(BIN)/python app.py $(ARGS)

# The quick tier: no browser, no cluster and no long simulation.
check: lint
	$(PYTEST) $(QUICK) $(ARGS)

# The quick tier at the lowest versions that pyproject.toml allows, in an environment of its own.
lowest: BIN = .venv-lowest/bin
lowest: export NUMBA_CACHE_DIR = $(CURDIR)/.venv-lowest/kernels
lowest: .venv-lowest/.ready
	$(PYTEST) $(QUICK) $(ARGS)

# A browser test keeps Chromium and a server busy, so those run one at a time.
test: browser servers
ifdef ARGS
	$(PYTEST) $(ARGS)
else
	$(PYTEST) --ignore tests/browser
	$(BIN)/python -m pytest tests/browser
endif

# Every section of every demo on each screen, where `test` takes each kind of figure once.
screens: browser
	CEDA_TEST_EVERY_SCREEN=1 $(BIN)/python -m pytest tests/browser/test_legible.py $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: browser .venv-peers/.ready
	$(BIN)/python -m benchmarks $(ARGS)

simulations: .venv/.dev .venv-forest/.ready
	$(BIN)/python -m benchmarks.simulations $(ARGS)

# Sets $admin to what runs a command as root, or to nothing if that would need a password.
FIND_ADMIN := if [ "$$(id -u)" = 0 ]; then admin=env; \
	elif sudo -n true 2>/dev/null; then admin=sudo; \
	else admin=; fi
APT_INSTALL := $$admin apt-get update -qq && \
	$$admin DEBIAN_FRONTEND=noninteractive apt-get install -y -qq

# Tests start their own Redis and nginx, on free loopback ports.
servers:
	@PATH="$$PATH:/usr/sbin"; missing=; \
	for name in redis-server nginx openssl; do \
		command -v $$name >/dev/null || missing="$$missing $$name"; \
	done; \
	[ -n "$$missing" ] || exit 0; \
	$(FIND_ADMIN); \
	if [ -n "$$admin" ] && command -v apt-get >/dev/null; then \
		$(APT_INSTALL) $$missing; \
	else \
		echo "Not installed:$$missing. The tests that need them are skipped."; \
	fi

# Debian has a working Chromium package. Ubuntu's only points to a snap, so it gets Playwright's.
browser: .venv/.dev
	@[ -z "$$CEDA_TEST_CHROMIUM" ] || exit 0; \
	for name in chromium chromium-browser google-chrome; do \
		! command -v $$name >/dev/null || exit 0; \
	done; \
	$(FIND_ADMIN); \
	if [ -n "$$admin" ] && grep -qs '^ID=debian' /etc/os-release; then \
		$(APT_INSTALL) chromium; \
	else \
		$(BIN)/playwright install $${admin:+--with-deps} chromium; \
	fi

# Rewrites the exact versions after a change to pyproject.toml. ARGS=--upgrade takes the newest.
# The larger set goes first, since Celery holds back a package that the dashboard uses too.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pins"
pins: $(BIN)/pip
	$(PIP) uv
	$(COMPILE) pyproject.toml --extra cluster --group dev -o requirements-dev.txt $(ARGS)
	$(COMPILE) pyproject.toml -c requirements-dev.txt -o requirements.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit(\
	"CEDA needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(PIP) -r requirements.txt
	$(PIP) --no-deps --editable .
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.run
	$(PIP) -r requirements-dev.txt
	@touch $@

.venv-lowest/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(PIP) uv
	$(BIN)/uv pip compile --quiet --upgrade --resolution lowest-direct --python $(BIN)/python \
		pyproject.toml --extra cluster -o $(@D)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r $(@D)/lowest.txt --group dev --editable .
	@touch $@

.venv-peers/.ready .venv-forest/.ready: .venv-%/.ready: benchmarks/requirements-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
