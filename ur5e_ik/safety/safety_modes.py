"""What a UR arm's safety modes mean for us. The numbers are those of ur_dashboard_msgs/SafetyMode."""

NORMAL = 1

# The robot only pauses its program for these, and on play would finish the move that led to them. So they fail it.
STOPS = {
    3: "a protective stop",
    4: "recovery mode",
    6: "a system emergency stop",
    7: "an emergency stop",
    8: "a safety violation",
    9: "a safety fault",
}

# A gate, a light curtain or an enabling switch. The cell is designed to carry on after these, so they are pauses.
PAUSES = {
    5: "a safeguard stop",
    12: "an automatic-mode safeguard stop",
    13: "a stop by the enabling switch",
}
