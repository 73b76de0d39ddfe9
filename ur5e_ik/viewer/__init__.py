"""Ways to see the arm and drag its tool: the pendant in the browser (`app`), and a handle in RViz (`rviz_marker`)."""
