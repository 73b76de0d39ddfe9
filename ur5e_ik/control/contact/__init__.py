"""Contact: the force limit, compliance and guarded moves. It is loaded when one of them is first used."""
