// A convolution as few products as can be had, between sums of inputs and sums of taps.
//
// Along one axis, y = Aᵀ[(B x) ⊙ (G w)]. Each row of B and of A belongs to one product; products that take
// the same row of G form a group. In three dimensions each matrix acts along every axis, and with channels
// each triple of groups is one matrix product. The gradients use the same matrices, transposed.
#ifndef OST_LEARN_NETS_CPU_SCHEME_H
#define OST_LEARN_NETS_CPU_SCHEME_H

#include "learn/nets/cpu/cpu.h"

enum { MOST_PRODUCTS = 26, MOST_TERMS = 6, MOST_PLANE_FLOATS = 26 * 14 * 64 };

typedef struct cpu_sum {
    int count, index[MOST_TERMS];
    float factor[MOST_TERMS];
} cpu_sum;

// A sparse matrix.
typedef struct cpu_mixing {
    int from_length, to_length;
    cpu_sum rows[MOST_PRODUCTS];
} cpu_mixing;

typedef struct cpu_scheme {
    cpu_mixing input, filter, output;                // B, G and A
    cpu_mixing input_back, filter_back, output_back; // their transposes
    int group[MOST_PRODUCTS];                        // of each product
} cpu_scheme;

// For a side of up to 14, padded in front by taps / 2. Of up to 4 taps; with 4 there is no `input_back`.
void cpu_scheme_make(int side, int taps, int stride, cpu_scheme *scheme);

// A cube of channel vectors for each item: at[item * item_step + (slots ? slots[cell] : cell) * cell_step].
typedef struct cpu_cubes {
    float *at;
    ptrdiff_t item_step, cell_step;
    const int *slots;
} cpu_cubes;

// Applies the matrix along all three axes or, if the cubes are only squares, along both. A plane of a cube or
// a row of a square has at most MOST_PLANE_FLOATS.
void cpu_mix_cubes(const cpu_mixing *mixing, int axes, cpu_cubes from, cpu_cubes to, int item_count,
                   int channels, bool adds, int team);

#endif
