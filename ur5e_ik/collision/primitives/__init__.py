"""The kinds of shape to which a distance can be measured. Each is one file, with a subclass of `Primitive`."""
