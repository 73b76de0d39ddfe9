# Stacks 24 cartons, 3 x 4 x 2. In three terminals:
#   ur5e_ik sim --config examples/10_pallet_cell.yaml --ros-args -p digital_inputs:=0
#   ur5e_ik controller --config examples/10_pallet_cell.yaml --view
#   ur5e_ik run examples/10_pallet.yaml
# Input 0 says that a carton has come, and output 0 is the vacuum. After a stop: ur5e_ik resume
version: 2
degrees: true
points:
  home: {joints: [0, -90, 90, -90, -90, 0]}
  pick: {position: [0, 0, 0.06], rpy: [180, 0, -90], frame: conveyor}
steps:
  - set_tool: suction
  - remove: carton  # the last pallet has been taken away
  - grid:
      frame: pallet
      position: [0.05, 0.04, 0.06]  # the top of the first carton
      rpy: [180, 0, -90]
      counts: [3, 4, 2]
      spacing: [0.1, 0.08, 0.06]
      steps:
        - move_j: {point: pick, offset: [0, 0, 0.14], speed: 120, acceleration: 240, name: to the conveyor}
        - wait_input: {pin: 0, timeout: 30, name: wait for a carton}
        - move_l: {point: pick, speed: 0.5, acceleration: 2, name: pick}
        - set_output: {pin: 0, value: true}
        - wait: 0.2
        - attach: {object: carton, box: [0.078, 0.098, 0.06], mass: 0.4}
        - move_l: {point: pick, offset: [0, 0, 0.14], speed: 0.5, acceleration: 2, blend_radius: 0.04, name: lift}
        - move_j: {point: slot, offset: [0, 0, 0.12], speed: 120, acceleration: 240, blend_radius: 0.04, name: carry}
        - move_l: {point: slot, speed: 0.3, acceleration: 2, name: place}
        - set_output: {pin: 0, value: false}
        - detach: carton
        - move_l: {point: slot, offset: [0, 0, 0.12], speed: 0.5, acceleration: 2, blend_radius: 0.04, name: retreat}
  - move_j: home
