# The textbook loop, for teaching and comparison. Each tick it takes
#   dq = clamp(gain * pinv(J) * (target - position))
# with J by finite differences. It ignores orientation. The governor still applies.
/**:
  ros__parameters:
    tracker: classic
    classic_epsilon: 0.01  # rad, the finite difference
    classic_gain: 0.01  # the fraction of the error that a tick closes
    classic_deadband: 0.01  # m, near enough to stop
    max_joint_step: 0.125  # rad, the clamp
