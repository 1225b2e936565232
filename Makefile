# Settings go on the command line: make finetune-mednli MEDNLI=mednli.zip SEEDS=5 SET="epochs=3"
PYTHON ?= python3
RECIPE ?= paper
RUNS ?= runs
PLUGINS ?= $(HOME)/.cache/biomtdnn-plugin-tests
BIN := .venv/bin
# The tested torch has no build for macOS before 14, so pip chooses within pyproject.toml's ranges there.
CONSTRAINTS ?= $(if $(filter 11.% 12.% 13.%,$(shell sw_vers -productVersion 2>/dev/null)),,constraints.txt)
install = $(BIN)/pip install --quiet $(addprefix --constraint=,$(CONSTRAINTS)) --editable

# A path reaches the command as it was typed, with any space, quote or dollar sign in it.
quoted = '$(subst ','\'',$(value $1))'
option = $(if $(value $2),--$1=$(call quoted,$2))
# With LAUNCH="--num_processes 4" and its like, `accelerate launch` starts the clinical stage too.
python = $(if $(LAUNCH),$(BIN)/accelerate launch $(LAUNCH),$(BIN)/python)
# Left to itself, `accelerate launch` gives a process one thread, even when it has the whole CPU.
threads = --num_cpu_threads_per_process="$$($(BIN)/python -c \
	'import torch; print(max(torch.get_num_threads() // max(torch.cuda.device_count(), 1), 1))')"

.PHONY: demo notes ship-checker test test-plugins lint pretrain finetune-mednli paper-tables leaderboard bench gpu-check results

demo: .venv/installed
	$(BIN)/biomtdnn train demo $(SET)

notes: .venv/installed
	$(BIN)/biomtdnn train omissions
	$(BIN)/biomtdnn train notes omissions=runs/omissions/model $(SET)

ship-checker: .venv/installed
	$(BIN)/python scripts/ship_checker.py $(call option,model,MODEL)

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

test-plugins: .venv/installed
	sh tests/plugins/install.sh $(BIN)/python "$(PLUGINS)"
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$(PLUGINS)/bin/python" -m pytest -q tests/plugins

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

pretrain: .venv/installed
	$(BIN)/accelerate launch $(or $(LAUNCH),$(threads)) scripts/pretrain_mtl.py $(call quoted,RECIPE) $(SET)

finetune-mednli: .venv/installed
	$(python) scripts/finetune_mednli.py $(call option,recipe,RECIPE) $(call option,mednli,MEDNLI) \
		$(call option,snomed,SNOMED) $(call option,seeds,SEEDS) $(SET)

paper-tables: .venv/installed
	$(python) scripts/paper_tables.py $(call option,recipe,RECIPE) $(call option,mednli,MEDNLI) \
		$(call option,mediqa,MEDIQA) $(call option,snomed,SNOMED) $(call option,umls,UMLS) \
		$(call option,vectors,VECTORS) $(call option,seeds,SEEDS) $(SET)

leaderboard: .venv/installed
	$(BIN)/biomtdnn leaderboard $(call quoted,RUNS)

results: .venv/installed
	$(BIN)/python -m benchmarks.results_page.write

bench: .venv/installed
	$(BIN)/python -m benchmarks.speed.throughput $(SET)
ifeq ($(SET),)
	$(install) '.[bench]'
	$(BIN)/python -m benchmarks.speed.engines
endif

gpu-check: .venv/installed
	$(BIN)/python -m benchmarks.speed.gpu_check $(SET)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(install) '.[dev]'
	touch $@
