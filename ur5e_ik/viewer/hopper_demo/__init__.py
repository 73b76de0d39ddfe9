"""`ur5e_ik demo hopper`: a hopper that chases a handle in the browser, or a moving target in a recording."""
