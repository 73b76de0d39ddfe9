"""The governor that every command passes through, its limits, and the watch over a real robot."""
