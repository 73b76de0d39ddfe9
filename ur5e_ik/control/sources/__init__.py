"""The command sources: each turns one kind of request into commands, through the governor."""
