"""Planning in minimal coordinates, in which a constraint holds by construction."""
