"""How `Controller` carries out its verbs beyond setpoints and moves: a base class of it for each feature."""
