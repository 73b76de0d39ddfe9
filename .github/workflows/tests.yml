# Every test runs in one of these jobs, and a skip fails the job. The exception is the tests on other people's robots:
# their files are neither ours to ship nor in any package.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST

jobs:
  jazzy:
    name: Full Jazzy, by ${{ matrix.tool }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        tool: [make, colcon]
    container:
      image: ros:jazzy
      # Real-time priorities for the node, and shared memory for DDS and Chromium.
      options: --init --cap-add SYS_NICE --ulimit rtprio=99 --shm-size 2g
    env:
      DEBIAN_FRONTEND: noninteractive
      # The job below has these two. LeRobot needs a later numpy than Jazzy's, and the stand-in interfaces are
      # built only where the real ones are missing.
      PYTEST_ADDOPTS: --no-skips --may-skip=others/ --ignore-glob=/*/test_lerobot.py --ignore-glob=/*/test_interfaces.py
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/ur5e_ik
      - name: Install what rosdep knows, and the tests' other programs
        run: |
          apt-get update
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src -y
          apt-get install -y --no-install-recommends \
            mono-mcs mono-runtime python3-venv ros-jazzy-octomap-msgs ros-jazzy-ur-description
      - name: Install the extras, keeping the versions that apt gave
        run: |
          python3 -m venv --system-site-packages /opt/extras
          cd src/ur5e_ik/requirements
          /opt/extras/bin/pip install -r test.txt -c jazzy-constraints.txt
          echo /opt/extras/bin >> "$GITHUB_PATH"
      - name: Install Chromium, which Ubuntu has only as a snap
        run: |
          playwright install --with-deps --no-shell chromium
          browser=$(python3 -c 'from playwright.sync_api import sync_playwright
          with sync_playwright() as driver: print(driver.chromium.executable_path)')
          ln -s "$browser" /usr/local/bin/chromium
      - name: Write Universal Robots' descriptions
        run: |
          source /opt/ros/jazzy/setup.bash
          src/ur5e_ik/.ci/make_ur_descriptions
      - name: make test
        if: matrix.tool == 'make'
        run: |
          source /opt/ros/jazzy/setup.bash
          make -C src/ur5e_ik test
          test -f src/ur5e_ik/build/jazzy/install/ur5e_ik/lib/libur5e_ik_stream_controller.so
      - name: colcon test
        if: matrix.tool == 'colcon'
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build --cmake-args -DUR5E_IK_C_INTERFACE=ON
          colcon test --event-handlers console_direct+ --return-code-on-test-failure

  ros-wheels:
    name: The ROS wheels, with LeRobot
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make lint docs
      - name: The stand-in interfaces
        run: make test ARGS="--no-skips ros/test_interfaces.py"
      - name: LeRobot
        run: |
          python3 -m venv "$RUNNER_TEMP/lerobot"
          source "$RUNNER_TEMP/lerobot/bin/activate"
          pip install --no-cache-dir 'lerobot[dataset,hardware]' pytest . ./lerobot_robot_ur5e_ik
          cd test
          python -m pytest --no-skips episodes/test_lerobot.py
