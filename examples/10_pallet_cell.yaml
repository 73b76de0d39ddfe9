# A palletising cell: a suction gripper, a conveyor that brings cartons, and a pallet. 10_pallet.yaml is its program.
/**:
  ros__parameters:
    output: stream_controller
    # In the flange's frame: the cup's face; capsules for the body and the cup; the mass and its centre.
    tools:
      suction:
        point: [0.0, 0.0, 0.12]
        shape: [0.0, 0.0, 0.02, 0.0, 0.0, 0.06, 0.035, 0.0, 0.0, 0.06, 0.0, 0.0, 0.1, 0.02]
        payload: [0.6, 0.0, 0.0, 0.05]
    # x, y, z, roll, pitch, yaw. The pallet's origin is a corner of its deck.
    frames:
      conveyor: [0.5, -0.3, 0.1, 0.0, 0.0, 0.0]
      pallet: [0.3, 0.1, 0.04, 0.0, 0.0, 0.0]
    keep_out_boxes:
      belt: [0.5, -0.5, 0.05, 0.2, 0.6, 0.1]
      deck: [0.45, 0.26, 0.02, 0.34, 0.36, 0.04]
