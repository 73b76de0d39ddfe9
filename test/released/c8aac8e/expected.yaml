# Worked out from the numbers in cell.yaml and program.yaml, not by running them. In `world`, m and degrees.

# For each obstacle, a place for the tool point, pointing down, that it alone forbids.
forbidden:
  keep_out_planes.bench: [0.45, 0.1, 0.07]
  keep_out_planes.window: [0.2, 0.68, 0.45]  # the tool point is inside, but not the shapes
  keep_out_boxes.crate: [0.45, -0.47, 0.28]  # the peg, in a part that is there only since the box is turned
  keep_out_spheres.camera: [0.16, -0.55, 0.35]  # the tool's capsule
  keep_out_capsules.rail: [0.45, 0.4, 0.345]  # the peg, 25 mm above it: within only the rail's own margin
# The peg is in the sponge.
allowed: [0.65, 0.1, 0.25]

passes:
  - [0.4919, 0.1333, 0.4679]  # the home pose of a UR5e, 0.1 up for the mount and 0.12 down for the tool
  - [0.45, 0.1, 0.45]
  - [0.45, 0.1, 0.43]
  - [0.45, 0.05, 0.42]  # `base` is turned half a turn, and raised by the mount
  - [0.47, 0.07, 0.42]
  - [0.45, 0.09, 0.42]
  - [0.45, 0.08, 0.39]  # the tool's x is the world's -y, and its z points down
ends:
  position: [0.45, 0.08, 0.41]
  rpy: [180, 0, -80]
