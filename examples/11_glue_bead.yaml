# Lays a bead of glue at 200 mm/s around the rim of a housing, an ellipse of 240 x 160 mm. In three terminals:
#   ur5e_ik sim --config examples/11_glue_cell.yaml
#   ur5e_ik controller --config examples/11_glue_cell.yaml --view
#   ur5e_ik run examples/11_glue_bead.yaml
# Output 0 is the glue valve, which closes if the program stops. To go on: ur5e_ik resume
version: 2
degrees: true
points:
  home: {joints: [0, -90, 90, -90, -90, 0]}
  seam: {position: [0.12, 0, 0.002], rpy: [180, 0, 180], frame: housing}  # the first row of the file, and the last
steps:
  - set_tool: nozzle
  - move_j: {point: seam, offset: [0, 0, 0.05], blend_radius: 0.02, name: to the housing}
  - move_l: {point: seam, speed: 0.1, name: lower}
  - set_output: {pin: 0, value: true, reset_on_stop: true, name: open the valve}
  - move_path: {file: 11_glue_bead.csv, frame: housing, speed: 0.2, name: bead}
  - set_output: {pin: 0, value: false, name: close the valve}
  - move_l: {point: seam, offset: [0, 0, 0.05], blend_radius: 0.02, name: lift}
  - move_j: home
