"""Contact: the force limit, compliance and guarded moves. Without a force sensor, none of it runs."""
