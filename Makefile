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
  RUN_PACKAGES := .venv/run.installed
  ALL_PACKAGES := .venv/workspace.installed
  ROS := source "$(CURDIR)/.venv/bin/activate" && export AMENT_PREFIX_PATH="$$VIRTUAL_ENV" CMAKE_PREFIX_PATH="$$VIRTUAL_ENV"
  # This ROS has no C++ programs to use them, and they would take a third of the build.
  CMAKE_ARGS += -DUR5E_IK_CPP_MESSAGES=OFF
  # What the tests need of the interface packages that have no wheel, in a prefix that only they source.
  INTERFACES := build/wheels/interfaces/installed
  TEST_INTERFACES := source "$(OUT)/interfaces/install/local_setup.bash"
endif
WORKSPACE := source "$(OUT)/setup.bash"
PROGRESS := $(PYTHON) -S cmake/with_progress.py

# $(call install,FOLDER) puts the first prerequisite's requirements in a virtual environment. uv is several times
# faster than pip. It ignores pip's settings, so pip takes over where those are needed.
define install
@$(PROGRESS) "Installing $<" "build/log/$(notdir $<)" bash -c '{ [ -x $1/bin/pip ] || $(PYTHON) -m venv $1; } && \
  { $1/bin/pip install uv && $1/bin/uv pip install --python $1/bin/python -r $< || $1/bin/pip install -r $<; }'
@touch $@
endef

# $(call colcon_build,LABEL,FOLDER,OPTIONS). A new build takes Ninja if there is one, which is quicker than Make.
define colcon_build
@$(ROS) && unset MAKELEVEL && export MAKEFLAGS=-j$$(nproc) CMAKE_BUILD_PARALLEL_LEVEL=$$(nproc) && \
  if command -v ninja > /dev/null; then export CMAKE_GENERATOR=$${CMAKE_GENERATOR:-Ninja}; fi && \
  $(PROGRESS) "$1" "$2/build.log" colcon --log-base "$2/log" build --build-base "$2/build" --install-base "$2/install" \
  --event-handlers console_direct+ console_stderr- $3 --cmake-args -Wno-dev --no-warn-unused-cli $(CMAKE_ARGS)
endef

.PHONY: package build run test lint docs benchmark endure clean
.DEFAULT_GOAL := build

# With only what the controller and the pendant need.
package: $(RUN_PACKAGES)
	$(call colcon_build,Building ur5e_ik,$(OUT),--symlink-install --paths .)
	@printf '%s\n' '$(ROS)' 'source "$(OUT)/install/local_setup.bash"' \
	  'export ROS_AUTOMATIC_DISCOVERY_RANGE=$${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}' > "$(OUT)/setup.bash"

# With every extra, and the tools of the tests. They go in first, since they could change numpy's version.
build: $(ALL_PACKAGES)
	@$(MAKE) --no-print-directory package

run: package
	@$(WORKSPACE) && exec "$(OUT)/install/ur5e_ik/lib/ur5e_ik/controller" --view $(ARGS)

# From test/: in this folder, the uncompiled sources would hide the built package.
test: build $(INTERFACES)
ifeq ($(ARGS),)
	@$(WORKSPACE) && $(TEST_INTERFACES) && test/run
else
	@$(WORKSPACE) && $(TEST_INTERFACES) && cd test && python3 -m pytest $(ARGS)
endif

build/wheels/interfaces/installed: $(wildcard cmake/generate_interfaces.cmake test/interfaces/*.cmake test/interfaces/*/*.* test/interfaces/*/*/*) | $(ALL_PACKAGES)
	$(call colcon_build,Building the interfaces for the tests,$(@D),--merge-install --paths test/interfaces/*_msgs)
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

.venv/workspace.installed: .venv/run.installed

.venv/%.installed: requirements/%.txt $(wildcard requirements/*.txt)
	$(call install,.venv)

.venv-%/installed: requirements/%.txt
	$(call install,$(@D))

# The package goes in by pip, beside its peers. `make benchmark ONLY=ik` runs one.
ONLY ?= ik motion paths streams joints obstacles clouds link_shapes planning charts self_motion regions two_arms node episodes stalls cell contact hopper c_interface pick envs
benchmark: .venv-peers/installed
	.venv-peers/bin/pip install --quiet .
	cd benchmarks && for name in $(ONLY); do OPENBLAS_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/harness" ../.venv-peers/bin/python $$name.py || exit; done

endure:
	$(MAKE) benchmark ONLY="storm_at_scale broken_governors mesh_storm fuzz soak two_hosts"
