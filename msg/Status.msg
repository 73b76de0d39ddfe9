# What the arm is doing, and what holds it back.
std_msgs/Header header

string IDLE=idle
string TRACKING=tracking
string BLOCKED=blocked                # at rest, short of its setpoint
string PLANNING=planning
string MOVING=moving
string PAUSED=paused
string STOPPING=stopping
string state

string NONE=none
string JOINT_SPEED=joint_speed
string JOINT_ACCELERATION=joint_acceleration
string TCP_SPEED=tcp_speed
string JOINT_LIMIT=joint_limit
string KEEP_OUT=keep_out
string SINGULARITY=singularity
string OUT_OF_REACH=out_of_reach
string SPEED_OVERRIDE=speed_override
string BAD_INPUT=bad_input
string TIMEOUT=timeout
string ROBOT=robot
string LATE_TICKS=late_ticks
string STANDBY=standby
string FORCE_LIMIT=force_limit
string FORCE_SENSOR=force_sensor
string reason

string message                        # the same in plain words, with names and numbers
float64 position_error                # m from the tool to its setpoint or goal; 0 without one
float64 orientation_error             # rad, likewise
float64[] wrench                      # N, then N m, as on tcp_wrench; empty if it is not known
