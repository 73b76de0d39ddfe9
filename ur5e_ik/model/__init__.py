"""From robot descriptions to kinematic trees."""
