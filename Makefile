# The targets set up all they need under .build/. `. .build/env.sh` gives a shell the same.
SHELL := bash
IN_ENV := . .build/env.sh &&
# With no ROS sourced they use Jazzy's wheels. For Kilted's: make test ROS=kilted
BOOTSTRAP := python3 scripts/bootstrap.py $(if $(ROS),--ros $(ROS))

.PHONY: demo test lint bench setup clean

# For example: make demo ARGS="--world knock --gui", or ARGS="--arm xarm6"
demo: setup
	@$(if $(findstring --arm,$(ARGS)),$(BOOTSTRAP) --for-arm)
	@$(IN_ENV) python scripts/demo.py $(ARGS)

# The tests over DDS mostly wait, so three workers suit two cores.
test: lint
	@$(BOOTSTRAP) --for-tests
	$(IN_ENV) python -m pytest --numprocesses 3 $(if $(CI),--no-skips) $(ARGS)

lint: setup
	$(IN_ENV) ruff check . && ruff format --check . && mypy && lint-imports

# Against CLIPS, Soar, clingo and a bare node. It takes a few minutes, and is no part of `make test`.
# For some parts only: make bench ARGS="reaction node"
bench: setup
	$(IN_ENV) pip install --quiet -r benchmarks/speed/requirements.txt
	$(IN_ENV) python benchmarks/speed/run_all.py $(ARGS)

setup:
	@command -v python3 >/dev/null || { echo "setup: please install Python 3.11" >&2; exit 1; }
	@$(BOOTSTRAP)

clean:
	rm -rf .build
