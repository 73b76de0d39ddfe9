"""The limits and keep-outs that every command is held to."""
