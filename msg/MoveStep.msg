# One step of a MoveSequence. The fields mean what they do in the action that type names.
string MOVE_J=move_j
string MOVE_L=move_l
string MOVE_C=move_c
string MOVE_PATH=move_path
string MOVE_CARRY=move_carry
string GRIPPER=gripper
string WAIT=wait
string SET_OUTPUT=set_output
string WAIT_INPUT=wait_input
string SET_TOOL=set_tool
string ATTACH=attach
string DETACH=detach
string REMOVE=remove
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
bool linear_speed_only
bool turn_with_arc
geometry_msgs/Pose[] poses            # of a move_path, in the frame of pose.header
float64 tolerance
string name                           # what errors call this step
float64 seconds                       # to wait
uint8 pin                             # of set_output and wait_input
float64 value                         # 0 is low and 1 is high; an analog output takes any value between
bool analog
bool reset_on_stop                    # the output is 0 while the sequence is paused, and once it has ended
float64 timeout                       # s, after which wait_input fails; 0 means 10
string tool                           # of set_tool, where empty is the tool of tcp_offset
string object                         # the name of what to attach, detach or remove
float64[] box                         # of a new object: its size, or as the parameter held_boxes
float64 mass                          # kg, of the object to attach
float64 until_force
string hand                           # of a robot with several, the one that makes the move; empty is the main one
