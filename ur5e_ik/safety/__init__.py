"""The governor that every command passes through, its step filter and limits, and the watch over a real robot."""
