# One step of a MoveSequence. The fields mean what they do in the action that type names.
string MOVE_J=move_j
string MOVE_L=move_l
string MOVE_C=move_c
string GRIPPER=gripper
string type
float64[] joints
geometry_msgs/Point via
geometry_msgs/PoseStamped pose
bool keep_orientation
bool relative                         # to the end of the step before
float64 speed
float64 acceleration
float64 duration
float64 blend_radius                  # m; round the corner into the next step within this distance. 0 stops there
bool plan_around
float64 max_tilt
float64 planning_time
uint32 seed
string command                        # these three are for the gripper
float64 width
float64 force
bool free_orientation
bool free_spin
