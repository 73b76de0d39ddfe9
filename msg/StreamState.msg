# What the stream controller has played. It comes at 100 Hz while the controller is active.
builtin_interfaces/Time stamp         # of the cycle that it describes

uint8 HOLDING=0                       # at rest, with no stream
uint8 PLAYING=1                       # taking the windows of one stream
uint8 STOPPING=2                      # a window came too late, so it plays out the one before and takes no more
uint8 PAUSED=3                        # the speed scaling is zero; the stream has been dropped
uint8 mode

uint64 stream                         # the last that it began to play
float64 cursor                        # the command number that it has reached, with a fraction
bool has_rows_left                    # false once it would stay where it is
float64 scaling                       # the robot's speed scaling, from 0 to 1
float64[] positions                   # the command that went to the hardware
string refusal                        # what was wrong with the last window, or empty
