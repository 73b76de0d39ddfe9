"""The arm in its world: obstacles, the arm's own shapes, and which of them must stay apart."""
