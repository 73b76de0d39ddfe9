"""Ways to see the arm and drag its tool: a page in the browser (`app`), and a handle in RViz (`rviz_marker`)."""
