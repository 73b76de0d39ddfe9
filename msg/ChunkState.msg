# How a chunk is getting on. The last message about each has `done` set.
uint64 id
bool done
int32 error_code                      # once it is done: as in the result of a move
string message
float64 progress                      # from 0 to 1
float64 time_remaining                # s, at the present speed override; infinite while paused
