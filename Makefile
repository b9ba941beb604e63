PYTHON ?= python3
VENV ?= .venv
RUN := $(VENV)/bin/python
INSTALLED := $(VENV)/.installed

.PHONY: help test test-unit test-e2e chaos soak lint demo bench generate image pins

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: $(INSTALLED) ## Run every check and test, on a cluster that it starts
	@$(RUN) -m tests.suite

test-unit: $(INSTALLED) ## Run the tests that need no cluster and no other program
	@$(RUN) -m tests.suite unit

test-e2e: $(INSTALLED) ## Run all the other tests
	@$(RUN) -m tests.suite e2e exclusive

chaos: $(INSTALLED) ## Run over 500 instances through over 50 faults, on a cluster that it starts; SEED=N repeats the faults
	@$(RUN) -m tests.chaos $(if $(SEED),--seed $(SEED))

soak: $(INSTALLED) ## Simulate years of faults on virtual time; SOAK="--first 5000 --seeds 500" takes other seeds
	@$(RUN) -m tests.simulation $(SOAK)

lint: $(INSTALLED) ## Check style, types, layers and generated files
	@$(RUN) -m tests.suite lint

demo: $(INSTALLED) ## Start a cluster, install Rondo and watch an example run; KEEP=1 keeps it up afterwards
	@$(RUN) -m tests.demo $(if $(KEEP),--keep)

bench: $(INSTALLED) ## Measure against the targets, in 40 minutes on an idle machine; PARTS="chain passes" runs some
	@$(RUN) -m pip install --quiet --disable-pip-version-check --requirement requirements/bench.txt
	@$(RUN) -m benchmarks $(PARTS)

generate: $(INSTALLED) ## Write the CRDs and the field reference from the models
	$(RUN) -m rondo.api.generate

image: $(INSTALLED) ## Build the image from the Dockerfile, and print its name and archive
	@$(RUN) -m tests.cluster image

PIN := uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pins"
pins: ## Bring requirements/ in line with pyproject.toml (needs uv); UPGRADE=1 takes the newest releases
	$(PIN) $(if $(UPGRADE),--upgrade) pyproject.toml --extra dev --output-file requirements/dev.txt
	$(PIN) pyproject.toml --constraint requirements/dev.txt --output-file requirements/runtime.txt
	echo matplotlib | $(PIN) - --constraint requirements/dev.txt --output-file requirements/bench.txt
	echo hatchling | $(PIN) - --constraint requirements/dev.txt --output-file requirements/build.txt

$(INSTALLED): pyproject.toml requirements/dev.txt
	@echo "Installing the package and its tools into $(VENV)"
	@test -x $(RUN) || $(PYTHON) -m venv $(VENV)
	@$(RUN) -m pip install --quiet --disable-pip-version-check --constraint requirements/dev.txt --editable '.[dev]'
	@touch $@
