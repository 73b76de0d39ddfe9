# Has MoveIt execute through ur5e_ik. Use it in place of your MoveIt configuration's file of this name.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager

trajectory_execution:
  # The limits, the speed slider or a pause can make a trajectory take longer, and MoveIt would then cancel it.
  execution_duration_monitoring: false

moveit_simple_controller_manager:
  controller_names: [follow_joint_trajectory]
  # With an empty action_ns, the controller's name is the action's. For a node in the namespace `left`, name the
  # controller `left`, and set action_ns to follow_joint_trajectory.
  follow_joint_trajectory:
    type: FollowJointTrajectory
    action_ns: ""
    default: true
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
