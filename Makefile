PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-long test-daemon test-browser test-postgres test-storage test-spark test-cluster \
	test-kafka lint lock lock-runtime-packages

install: $(INSTALLED)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/python -m compileall -q src
	touch $@

demo: install
	$(BIN)/headrace run nightly -C examples/globstay --params processing_date=2026-03-01
	$(BIN)/headrace sql -C examples/globstay "SELECT * FROM globstay.gold.revenue_by_hotel ORDER BY revenue DESC"

test: install
	$(BIN)/pytest -q -n auto

test-long: install
	$(BIN)/pytest -q -n auto -m "long and not (postgres or browser or spark or storage or cluster)"
	$(MAKE) test-daemon

# The crash tests that call commands, again, with a daemon that runs those.
test-daemon: install
	$(BIN)/pytest -q -n auto --daemon -m "long and not (postgres or storage)" \
		$(addprefix tests/crashes/test_,homes.py kills.py outages.py races.py source_files.py)

# This needs `chromium` on the PATH.
test-browser: install
	$(BIN)/pytest -q -m browser

# This needs PostgreSQL's server programs. It starts a server of its own.
test-postgres: install
	.ci/with-postgres $(BIN)/pytest -q -n auto -m postgres
	.ci/with-postgres $(BIN)/pytest -q --daemon -m postgres tests/crashes/test_outages.py

# This needs micromamba and npm, with which it installs SeaweedFS and Azurite, and PostgreSQL's server programs.
test-storage: install
	.ci/with-storage .ci/with-postgres $(BIN)/pytest -q -n auto -m storage

# These need Java, and Quartz from Debian's libquartz2-java. No test's patience is to cover Spark's installation.
test-spark: install
	$(BIN)/headrace engine install
	$(BIN)/pytest -q -m spark
	HEADRACE_ENGINE=spark $(BIN)/pytest -q -n 2 tests/scenarios -k "examples/ or pipelines/ or streams/ or views/"

# This needs Java, and what test-storage needs.
test-cluster: install
	.ci/with-storage .ci/with-postgres $(BIN)/pytest -q -m cluster

test-kafka: install
	$(BIN)/pytest -q -m kafka

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements.lock

# The packages that a task's import installs, to suit the NumPy and pandas of requirements.lock.
lock-runtime-packages: | $(BIN)/uv
	grep -E '^(numpy|pandas)==' requirements.lock | $(BIN)/uv pip compile --quiet --universal --python-version 3.11 \
		--no-header --no-annotate --upgrade --generate-hashes --only-binary :all: --constraints - \
		--no-emit-package numpy --no-emit-package pandas \
		src/headrace/worker/runtime_packages.in --output-file src/headrace/worker/runtime_packages.lock
