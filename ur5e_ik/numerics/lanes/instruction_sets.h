/* The instruction sets for which each kernel is compiled, and how a module finds the kernels of one. */
#pragma once

enum InstructionSet { PORTABLE, AVX2, AVX512 };

/* The widest that both the processor and the operating system support. */
static inline enum InstructionSet widest_instruction_set(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    return AVX512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return AVX2;
  }
#endif
  return PORTABLE;
}

#ifdef __cplusplus
#define C_EXTERN extern "C"
#else
#define C_EXTERN extern
#endif

/* For a header. `Table` is a struct of function pointers, and `name(set)` returns that of an instruction set. */
#ifdef __x86_64__
#define DECLARE_KERNELS(Table, name)                                                  \
  C_EXTERN const Table name##_portable;                                               \
  C_EXTERN const Table name##_avx2;                                                   \
  C_EXTERN const Table name##_avx512;                                                 \
  static inline const Table* name(enum InstructionSet set) {                          \
    return set == AVX512 ? &name##_avx512 : set == AVX2 ? &name##_avx2 : &name##_portable; \
  }
#else
#define DECLARE_KERNELS(Table, name)                         \
  C_EXTERN const Table name##_portable;                      \
  static inline const Table* name(enum InstructionSet set) { \
    (void)set;                                               \
    return &name##_portable;                                 \
  }
#endif

/* For the .cpp: the name under which to define its table. The build sets INSTRUCTION_SET. */
#define KERNELS(name) JOIN_EXPANDED(name, INSTRUCTION_SET)
#define JOIN_EXPANDED(name, suffix) JOIN(name, suffix)
#define JOIN(name, suffix) name##_##suffix
