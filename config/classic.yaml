# The textbook loop, for teaching and comparison. Each tick it takes
#   dq = clamp(gain * pinv(J) * (target - position))
# with J by finite differences. It ignores orientation. The governor still applies.
/**:
  ros__parameters:
    tracker: classic
    classic_epsilon: 0.01
    classic_gain: 0.01
    classic_deadband: 0.01
    max_joint_step: 0.125
