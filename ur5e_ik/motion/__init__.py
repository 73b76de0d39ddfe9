"""Moves and programs, their paths through joint space, and their time laws."""
