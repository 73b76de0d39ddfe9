# Joint commands for the stream controller: the last few, any that are expected next, and the stop from there.
# Each window stands alone, and replaces the one before it.
uint64 stream                         # not 0, and new after each break; a stream begins with a window of one row
uint64 sequence                       # rises with each window
string[] joint_names                  # the controller's, in its order
float64 period                        # s between commands whose numbers differ by one
uint64 stop_begins                    # the number of the last row before the stop

# From 1 to 128 rows.
uint64[] numbers                      # of each row's command; they rise, and may skip
float64[] scalings                    # the speed scaling, up to 1, for which the step to each row was made
float64[] positions                   # row by row; rad, or m
