"""A simulated robot behind the topics of the UR driver, and the can-pick cell."""
