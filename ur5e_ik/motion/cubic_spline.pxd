# Compiled, with nothing for other modules to cimport.
