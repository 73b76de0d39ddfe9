# A gluing cell: a nozzle, and a housing on a fixture. 11_glue_bead.yaml is its program.
/**:
  ros__parameters:
    output: stream_controller
    # In the flange's frame: the nozzle's tip; capsules for the cartridge and the needle; the mass and its centre.
    tools:
      nozzle:
        point: [0.0, 0.0, 0.16]
        shape: [0.0, 0.0, 0.02, 0.0, 0.0, 0.09, 0.025, 0.0, 0.0, 0.09, 0.0, 0.0, 0.135, 0.005]
        payload: [0.5, 0.0, 0.0, 0.06]
    # x, y, z, roll, pitch, yaw. The housing's origin is the middle of its rim, as in the CAD model.
    frames:
      housing: [0.5, 0.0, 0.15, 0.0, 0.0, 1.5708]
    keep_out_boxes:
      fixture: [0.5, 0.0, 0.06, 0.24, 0.32, 0.12]
