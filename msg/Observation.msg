# The arm and its gripper at one tick. Arrays are in the order of joint_names.
std_msgs/Header header                # the tick's time, and `world`
string[] joint_names
float64[] joints                      # rad or m: as measured, or without a robot as commanded
float64[] velocities                  # per second, likewise
geometry_msgs/Pose tool_pose          # at those joints
float64 gripper_width                 # m between the fingers; NaN if it is not known
float64[] commanded_joints            # the governor's last command
float64 commanded_gripper_width       # m; NaN if it is not known
Status status
uint32 stop_count                     # how often a stop, a fault or a goal has taken the arm from the setpoints
float64[] wrench                      # N, then N m, as on tcp_wrench; empty if it is not known
