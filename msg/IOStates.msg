# The simulator's digital inputs and outputs, where ur_msgs is not installed. The fields are those of its IOStates.
Pin[] digital_in_states
Pin[] digital_out_states
