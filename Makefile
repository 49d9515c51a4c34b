PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable
QUICK := tests/_util tests/checks tests/cli tests/comparison/test_standings.py \
	tests/data/tables tests/data/test_generate.py tests/data/test_targets.py \
	tests/hosting/test_competition_settings.py tests/hosting/test_init.py \
	tests/ingestion/data/test_data.py tests/ingestion/isolation/test_isolation.py \
	tests/ingestion/test_protocol.py \
	tests/inspection/test_inspect.py::test_a_steady_table_can_be_learnt_and_nothing_moves \
	tests/learner/detectors tests/learner/test_history.py tests/learner/test_options.py \
	tests/released/test_version1.py tests/running/test_debug.py \
	tests/scoring/test_metrics.py tests/scoring/test_scoring.py tests/submissions/test_pack.py

.PHONY: run test quick coverage lint docs install notebook lesson sample-data lock

run: .venv/installed  ## the sample submission on the sample data
	$(BIN)/driftcup run $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

quick: .venv/installed-dev  ## some tests of every part, in under a minute
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(QUICK) $(ARGS)

coverage: .venv/installed-dev  ## which lines the tests reach; the page is build/coverage/index.html
	$(BIN)/pytest --numprocesses 2 --dist worksteal --cov --cov-report term:skip-covered \
		--cov-report html:build/coverage $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed-dev  ## build the manual into build/site
	$(BIN)/sphinx-build --fail-on-warning --quiet docs build/site

install: .venv/installed

notebook: .venv/installed-notebook
	$(BIN)/jupyter lab starting_kit.ipynb $(ARGS)

lesson: .venv/installed-dev  ## store the notebook's outputs anew
	$(BIN)/jupyter execute --inplace --NotebookClient.record_timing=False starting_kit.ipynb

lock: | $(BIN)/uv  ## pin the sample submission's requirements
	cd sample_code_submission && ../$(BIN)/uv pip compile --quiet --universal --no-annotate \
		--python-version 3.9 --custom-compile-command 'make lock' requirements.in -o requirements.txt

sample-data: .venv/installed-dev
	$(BIN)/python sample_data/remake.py

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: setup.cfg setup.py | $(BIN)/uv
	$(INSTALL) .
	@touch $@

.venv/installed-%: setup.cfg setup.py | $(BIN)/uv
	$(INSTALL) '.[$*]'
	@touch $@
