PYTHON ?= python3
VENV ?= .venv
RUN := $(VENV)/bin/python
INSTALLED := $(VENV)/.installed
BIOME := node_modules/.bin/biome
INSTALL := $(RUN) -m pip install --quiet --disable-pip-version-check
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
# A virtual environment that works is used whatever python3 is.
IS_USABLE := { $(RUN) $(IS_RECENT) && $(RUN) -c 'import pip' 2>/dev/null; }
CHECK_MACHINE := python=$(PYTHON); $(IS_USABLE) && python=$(RUN); $$python tests/cluster/machine.py
BROWSER_TOOLS := --constraint requirements/dev.txt marionette-driver==3.7.1
NEWEST_PYTHON ?= 3.15
OLDEST_KUBERNETES := $(shell sed -n 's/^kubeVersion: ">=\([0-9]*\.[0-9]*\).*/\1/p' charts/rondo/Chart.yaml)

# Without bytecode, each command that a test or a benchmark runs would spend most of its time compiling.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help test test-unit test-e2e chaos soak lint demo bench generate image pins
.PHONY: test-oldest-dependencies test-newest-python test-oldest-kubernetes test-helm-versions test-dashboard
.PHONY: test-long
.PHONY: needs-python needs-cluster needs-test-tools
# The checks of the machine must come before the minutes of installing.
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-25s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: needs-test-tools $(INSTALLED) $(BIOME) ## Run every check and test, on a cluster that it starts
	@$(RUN) -m tests.suite

test-unit: $(INSTALLED) ## Run the tests that need no cluster and no other program
	@$(RUN) -m tests.suite unit

test-e2e: needs-test-tools $(INSTALLED) ## Run the other tests of make test
	@$(RUN) -m tests.suite e2e exclusive

test-oldest-dependencies: ## Run the unit tests on the oldest libraries that pyproject.toml allows
	@$(MAKE) --no-print-directory VENV=.tools/oldest .tools/oldest/.installed
	@.tools/oldest/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.9'
	.tools/oldest/bin/uv pip install --python .tools/oldest --resolution lowest-direct --upgrade --requirement pyproject.toml
	@.tools/oldest/bin/python -m tests.suite unit

NEWEST := .tools/python-$(NEWEST_PYTHON)
test-newest-python: ## Run the unit tests on the newest Python; NEWEST_PYTHON=3.13 takes another
	@python=python$(NEWEST_PYTHON); $$python $(IS_RECENT) || python=$(NEWEST)/bin/python; \
	if ! $$python $(IS_RECENT); then \
	  command -v micromamba >/dev/null || { echo "error: install python$(NEWEST_PYTHON), or micromamba to fetch it" >&2; exit 1; }; \
	  micromamba create --yes --quiet --prefix "$(CURDIR)/$(NEWEST)" --channel conda-forge python=$(NEWEST_PYTHON) || exit; \
	fi; \
	$(MAKE) --no-print-directory PYTHON=$$python VENV=$(NEWEST)-venv test-unit

test-oldest-kubernetes: export RONDO_TEST_KUBERNETES = $(OLDEST_KUBERNETES)
test-oldest-kubernetes: needs-cluster $(INSTALLED) ## Try the CRDs, the chart and the demo's jobs on the oldest Kubernetes that the chart allows
	@$(RUN) -m tests.suite core

test-helm-versions: needs-cluster $(INSTALLED) ## Try the manual's Helm commands on every pairing of Helm 3 and 4
	@$(RUN) -m tests.suite helm

test-long: needs-test-tools $(INSTALLED) ## Run the tests that are too slow for make test
	@$(INSTALL) $(BROWSER_TOOLS)
	@$(RUN) -m tests.suite long

test-dashboard: needs-test-tools $(INSTALLED) ## Run every browser test of the dashboard, with Firefox and an accessibility check
	@$(INSTALL) $(BROWSER_TOOLS)
	@$(RUN) -m tests.suite dashboard

chaos: needs-cluster $(INSTALLED) ## Run over 500 pods through 200 faults, on a cluster that it starts; SEED=N repeats the faults, FAULTS=300 runs more
	@$(RUN) -m tests.chaos $(if $(SEED),--seed $(SEED)) $(if $(FAULTS),--faults $(FAULTS))

soak: $(INSTALLED) ## Simulate years of faults on virtual time; SOAK="--first 5000 --seeds 500" takes other seeds
	@$(RUN) -m tests.simulation $(SOAK)

lint: $(INSTALLED) $(BIOME) ## Check style, types, layers and generated files
	@$(RUN) -m tests.suite lint

demo: needs-cluster $(INSTALLED) ## Start a cluster, install Rondo and watch an example run; KEEP=1 keeps it up afterwards
	@$(RUN) -m tests.demo $(if $(KEEP),--keep)

bench: needs-cluster $(INSTALLED) ## Measure against the targets, in three hours on an idle machine; PARTS="chain passes" runs some
	@$(INSTALL) --requirement requirements/bench.txt
	@$(RUN) -m benchmarks $(PARTS)

generate: $(INSTALLED) ## Write the CRDs and the field reference from the models
	$(RUN) -m rondo.api.generate

image: needs-cluster $(INSTALLED) ## Build the image, and print its name and archive; PLATFORM=linux/amd64 builds for other nodes
	@$(RUN) -m tests.cluster image $(if $(PLATFORM),--platform $(PLATFORM))

# The CEL library, and what only it needs.
NOT_IN_IMAGE := common-expression-language prompt-toolkit wcwidth
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pins"
pins: ## Bring requirements/ in line with pyproject.toml (needs uv); UPGRADE=1 takes the newest releases
	$(PIN) $(if $(UPGRADE),--upgrade) pyproject.toml --extra dev --output-file requirements/dev.txt
	$(PIN) pyproject.toml $(addprefix --no-emit-package ,$(NOT_IN_IMAGE)) --constraint requirements/dev.txt --output-file requirements/runtime.txt
	echo matplotlib | $(PIN) - --constraint requirements/dev.txt --output-file requirements/bench.txt
	echo 'apache-airflow[postgres]>=3,<4' | $(PIN) $(if $(UPGRADE),--upgrade) - --output-file requirements/airflow.txt
	echo hatchling | $(PIN) - --constraint requirements/dev.txt --output-file requirements/build.txt

needs-python:
	@$(IS_USABLE) || $(PYTHON) $(IS_RECENT) || { \
	  echo "error: $(PYTHON) is missing or older than 3.11: install a newer Python and name it, as in 'make PYTHON=python3.13'" >&2; exit 1; }
	@$(IS_USABLE) || $(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
	  echo "error: $(PYTHON) cannot make a virtual environment: install python3-venv" >&2; exit 1; }

needs-cluster: needs-python
	@$(CHECK_MACHINE)

needs-test-tools: needs-python
	@$(CHECK_MACHINE) --tests

$(INSTALLED): pyproject.toml requirements/dev.txt | needs-python
	@echo "Installing the package and its tools into $(VENV)"
	@$(IS_USABLE) || $(PYTHON) -m venv $$(test -f $(VENV)/pyvenv.cfg && echo --clear) $(VENV)
	@$(INSTALL) --no-compile --constraint requirements/dev.txt --editable '.[dev]'
	@touch $@

$(BIOME): package.json
	@command -v npm >/dev/null || { echo "error: install Node.js with npm, for the linter of the dashboard's scripts" >&2; exit 1; }
	@npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@
