"""`Controller`, its command sources, and the link to a robot. Nothing here has a clock or I/O."""
