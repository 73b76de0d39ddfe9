# With ROS 2 sourced these targets use it. Otherwise they install its wheels in .venv.
SHELL := bash
PYTHON ?= python3
ARGS ?=
export ROS_AUTOMATIC_DISCOVERY_RANGE ?= LOCALHOST
# Containers often set this. uv writes no bytecode either, so every process would compile numpy again.
unexport PYTHONDONTWRITEBYTECODE

ifdef ROS_DISTRO
  OUT := $(CURDIR)/build/$(ROS_DISTRO)
  ROS := true
  TEST_INTERFACES := true
else
  OUT := $(CURDIR)/build/wheels
  WHEELS := .venv/installed
  ROS := source "$(CURDIR)/.venv/bin/activate" && export AMENT_PREFIX_PATH="$$VIRTUAL_ENV" CMAKE_PREFIX_PATH="$$VIRTUAL_ENV"
  # What the tests need of the interface packages that have no wheel, in a prefix that only they source.
  INTERFACES := build/wheels/interfaces/installed
  TEST_INTERFACES := source "$(OUT)/interfaces/install/local_setup.bash"
endif
WORKSPACE := source "$(OUT)/setup.bash"

# uv is several times faster than pip. It ignores pip's settings, so pip takes over where those are needed.
define fill_environment
$(PYTHON) -m venv $(@D)
$(@D)/bin/pip install --quiet uv && $(@D)/bin/uv pip install --quiet --python $(@D) -r $< || $(@D)/bin/pip install --quiet -r $<
touch $@
endef

.PHONY: build run test lint docs benchmark endure clean

build: $(WHEELS)
	@$(ROS) && MAKEFLAGS=-j$$(nproc) colcon --log-base "$(OUT)/log" build --symlink-install --paths . \
	  --build-base "$(OUT)/build" --install-base "$(OUT)/install" --cmake-args -Wno-dev
	@printf '%s\n' '$(ROS)' 'source "$(OUT)/install/local_setup.bash"' \
	  'export ROS_AUTOMATIC_DISCOVERY_RANGE=$${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}' > "$(OUT)/setup.bash"

run: build
	@$(WORKSPACE) && exec "$(OUT)/install/ur5e_ik/lib/ur5e_ik/controller" --view $(ARGS)

# From test/: in this folder, the uncompiled sources would hide the built package.
test: build $(INTERFACES)
ifeq ($(ARGS),)
	@$(WORKSPACE) && $(TEST_INTERFACES) && test/run
else
	@$(WORKSPACE) && $(TEST_INTERFACES) && cd test && python3 -m pytest $(ARGS)
endif

build/wheels/interfaces/installed: $(WHEELS) $(wildcard cmake/* test/interfaces/*.cmake test/interfaces/*/*.* test/interfaces/*/*/*)
	@$(ROS) && MAKEFLAGS=-j$$(nproc) colcon --log-base $(@D)/log build --merge-install --paths test/interfaces/*_msgs \
	  --build-base $(@D)/build --install-base $(@D)/install --cmake-args -Wno-dev
	@touch $@

lint: .venv-lint/installed
	.venv-lint/bin/ruff check .
	.venv-lint/bin/ruff format --check .
	.venv-lint/bin/mypy

# It reads the sources, so nothing need be compiled. A broken link or anchor fails it.
docs: .venv-docs/installed
	PATH="$(CURDIR)/.venv-docs/bin:$$PATH" mkdocs build --strict

clean:
	rm -rf build .venv .venv-*

.venv/installed: requirements/workspace.txt $(wildcard requirements/*.txt)
	$(fill_environment)

.venv-%/installed: requirements/%.txt
	$(fill_environment)

# The package goes in by pip, beside its peers. `make benchmark ONLY=ik` runs one.
ONLY ?= ik motion paths streams joints obstacles clouds link_shapes planning charts self_motion regions two_arms node episodes stalls cell contact hopper c_interface pick envs
benchmark: .venv-peers/installed
	.venv-peers/bin/pip install --quiet .
	cd benchmarks && for name in $(ONLY); do OPENBLAS_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/harness" ../.venv-peers/bin/python $$name.py || exit; done

endure:
	$(MAKE) benchmark ONLY="storm_at_scale mesh_storm soak two_hosts"
