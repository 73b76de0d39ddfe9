# Timed poses or timed joints, with any widths of the gripper. `chunk_state` tells what becomes of it.
std_msgs/Header header                # the time that `times` count from, or 0 for its arrival; the frame of `poses`
uint64 id                             # chosen by the sender, at random
float64[] times                       # s, increasing
float64[] poses                       # x y z qx qy qz qw for each time; or else empty, and then:
float64[] positions                   # for each time, those of all the arm's joints, from the base to the tool
float64[] velocities                  # likewise, or empty
float64[] gripper_widths              # m for each time, or empty
bool cancel                           # drop the chunk that has this id; the other fields are not read
bool slide                            # positions slide along obstacles, as a joint setpoint does, instead of stopping
