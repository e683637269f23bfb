// What the files of the CPU's back end share. oneDNN does the matrix products.
//
// Work is cut into pieces by its shape alone, and sums are added in a fixed order, so results do not depend
// on the thread count.
#ifndef OST_LEARN_NETS_CPU_CPU_H
#define OST_LEARN_NETS_CPU_CPU_H

#include "base/vec3.h"
#include "learn/nets/backend.h"

#ifdef __x86_64__
#define CPU_KERNEL static __attribute__((target_clones("fma", "default")))
#else
#define CPU_KERNEL static
#endif
#define CPU_INLINE static inline __attribute__((always_inline))

enum { LANES = 8 };
typedef float wide __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

typedef struct cpu_backend {
    ost_backend table;
    int threads;
    const char *failure;
    void **blocks;     // a list through each block's first word
    size_t free_bytes; // of the machine's; the system would promise more, and kill the process later
    size_t workspace_size;
    float *workspace; // it holds nothing from one call to the next
} cpu_backend;

void *cpu_allocate(cpu_backend *cpu, size_t count, size_t item_size);

// On the calling thread alone, which must be inside a parallel region.
void cpu_multiply_alone(cpu_backend *cpu, const ost_product *product);

// In tiles, by `team` threads.
void cpu_multiply_tiled(cpu_backend *cpu, const ost_product *whole, int team);

void cpu_plan_unit(ost_backend *backend, ost_unit *unit, int capacity, bool trains);
void cpu_load_unit(ost_backend *backend, const ost_unit *unit);
void cpu_forward(ost_backend *backend, const ost_unit *unit, int count, bool is_training);
void cpu_backward(ost_backend *backend, const ost_unit *unit, int count);

#endif
