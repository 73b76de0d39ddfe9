"""The parts of `setpoint_stream.py`: the sender's clock, its noise, a filter, and the way back after a dropout."""
