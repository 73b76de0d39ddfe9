# One tick, as episodes record it: where the arm is, what is asked of it, and the command. Poses are in `world`, and
# arrays go from the base to the tool.
builtin_interfaces/Time stamp

float64[] joints                      # rad or m: as measured, or without a robot as commanded
float64[] velocities                  # per second, likewise
geometry_msgs/Pose tool_pose          # at those joints
float64 gripper_width                 # m between the fingers; NaN if it is not known

uint8 NONE=0
uint8 POSE=1
uint8 POSITION=2
uint8 TWIST=3
uint8 JOINTS=4
uint8 JOINT_VELOCITIES=5
uint8 TIMED_POSES=6
uint8 TIMED_JOINTS=7
uint8 MOVE=8
uint8 asked_kind                      # what drives the arm
float64[] asked_joints                # where it is asked to be; what the request leaves open is as commanded
geometry_msgs/Pose asked_pose         # likewise
geometry_msgs/Pose asked_target       # where the request ends
float64[] asked_twist                 # linear, then angular; zeros for any other kind
float64[] asked_joint_velocities      # likewise
float64 asked_gripper_width           # m; NaN if it is not known

float64[] commanded_joints            # what the governor made of it
