// A unit's convolution as matrix products, for a few samples at a time.
#ifndef OST_LEARN_NETS_CPU_CONVOLUTION_H
#define OST_LEARN_NETS_CPU_CONVOLUTION_H

#include "learn/nets/cpu/scheme.h"

typedef enum cpu_method {
    CPU_PLAIN,    // a kernel and a stride of 1: the map is the matrix
    CPU_UNROLLED, // one channel, and a kernel of 3: each output's taps are copied into a row
    CPU_SCHEMED,  // see scheme.h
    CPU_FOLDED,   // one channel, a kernel of 7 and a stride of 2: folded as one_channel.h says, then schemed
} cpu_method;

typedef struct cpu_convolution {
    cpu_method method;
    int chunk;          // how many samples are best taken at once
    size_t filter_size; // floats, in the form that the products take
    float *filter;      // in that form; NULL if it is the unit's own

    cpu_scheme scheme;
    int axes;                    // along which it acts
    int cell_rows, depth;        // the shape of a cell of its input
    float *folded_filter;        // or its gradient
    int group_count, slot_count; // triples or pairs of groups, and of products
    int *first_slot;             // [group_count + 1]
    int *slots;                  // [slot_count]: where each goes
} cpu_convolution;

// Some consecutive samples, and who works on them.
typedef struct cpu_chunk {
    cpu_backend *cpu;
    const ost_unit *unit;
    int first, count;
    int team; // threads that share the chunk; 0 if it belongs to the caller alone
    float *scratch;
} cpu_chunk;

void cpu_convolution_plan(cpu_backend *cpu, const ost_unit *unit, cpu_convolution *plan);

// The floats that a chunk of `count` samples needs.
size_t cpu_convolution_scratch(const cpu_convolution *plan, const ost_unit *unit, int count);

void cpu_convolution_load(const cpu_convolution *plan, const ost_unit *unit, int team);

// `result` begins with the chunk's first sample.
void cpu_convolve(const cpu_convolution *plan, const cpu_chunk *chunk, float *result);

// From the result's gradient, finds the chunk's part of the input's and of filter_gradient[filter_size].
void cpu_convolve_back(const cpu_convolution *plan, const cpu_chunk *chunk, float *gradient,
                       float *filter_gradient, bool adds_to_filter);

// Sets the unit's filter gradient from that of the products' form, if they differ.
void cpu_convolution_unload(const cpu_convolution *plan, const ost_unit *unit, float *filter_gradient,
                            int team);

#endif
