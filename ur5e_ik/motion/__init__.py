"""Following setpoints, and turning moves into trajectories."""
