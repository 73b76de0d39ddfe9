"""Vector lanes: one instruction works on several numbers at once.

A kernel is C++ on the compiler's vector extensions, in a .cpp beside the .pxd of the module that calls it. The build
compiles it once for each instruction set, and `instruction_sets` chooses among those at run time.

- `floats.hpp`: lanes of single precision.
- `doubles.hpp`: lanes of double precision, with `trigonometry.hpp` and `rigid_motion.hpp` on top of them.
- `vector3.hpp`: vectors in space, of plain numbers or of lanes.
"""
