"""The page in the browser, and the handle in RViz."""
