#include "learn/nets/cpu/scheme.h"

static void add_term(cpu_sum *sum, int index, int length, double factor) {
    if (index >= 0 && index < length && factor != 0) {
        sum->index[sum->count] = index;
        sum->factor[sum->count++] = (float)factor;
    }
}

static int add_product(cpu_scheme *scheme, int group) {
    scheme->output.to_length++;
    scheme->group[scheme->input.to_length] = group;
    return scheme->input.to_length++;
}

// One product for each tap of each output, but for those that see only padding.
static void make_direct(int side, int taps, int stride, cpu_scheme *scheme) {
    for (int tap = 0; tap < taps; tap++) {
        const int group = scheme->filter.to_length;
        for (int out = 0; out < scheme->output.from_length; out++) {
            const int in = out * stride + tap - taps / 2;
            if (in >= 0 && in < side) {
                const int product = add_product(scheme, group);
                scheme->input.rows[product] = (cpu_sum){1, {in}, {1}};
                scheme->output.rows[product] = (cpu_sum){1, {out}, {1}};
                scheme->filter.rows[group] = (cpu_sum){1, {tap}, {1}};
                scheme->filter.to_length = group + 1;
            }
        }
    }
}

// Karatsuba's, for a side of 2: y0 = w1 (x0 + x1) + (w2 - w1) x1, and y1 = w1 (x0 + x1) + (w0 - w1) x0.
static void make_pair(cpu_scheme *scheme) {
    *scheme = (cpu_scheme){.input = {2, 3, {{2, {0, 1}, {1, 1}}, {1, {1}, {1}}, {1, {0}, {1}}}},
                           .filter = {3, 3, {{1, {1}, {1}}, {2, {2, 1}, {1, -1}}, {2, {0, 1}, {1, -1}}}},
                           .output = {2, 3, {{2, {0, 1}, {1, 1}}, {1, {0}, {1}}, {1, {1}, {1}}}},
                           .group = {0, 1, 2}};
}

// For a side of 7 and a stride of 2, in 8 products. The middle tap takes the even inputs. The others make the
// coefficients of (w2 + w0 t)(x1 + x3 t + x5 t²), which follow from its values at 0, infinity, 1 and -1.
static void make_strided(cpu_scheme *scheme) {
    // clang-format off
    *scheme = (cpu_scheme){
        .input = {7, 8, {{1, {0}, {1}}, {1, {2}, {1}}, {1, {4}, {1}}, {1, {6}, {1}},
                         {1, {1}, {1}}, {1, {5}, {1}},
                         {3, {1, 3, 5}, {0.5F, 0.5F, 0.5F}}, {3, {1, 3, 5}, {0.5F, -0.5F, 0.5F}}}},
        .filter = {3, 5, {{1, {1}, {1}}, {1, {2}, {1}}, {1, {0}, {1}},
                          {2, {2, 0}, {1, 1}}, {2, {2, 0}, {1, -1}}}},
        .output = {4, 8, {{1, {0}, {1}}, {1, {1}, {1}}, {1, {2}, {1}}, {1, {3}, {1}},
                          {2, {0, 2}, {1, -1}}, {2, {3, 1}, {1, -1}},
                          {2, {1, 2}, {1, 1}}, {2, {1, 2}, {-1, 1}}}},
        .group = {0, 0, 0, 0, 1, 2, 3, 4}};
    // clang-format on
}

// Where polynomials are evaluated, beside infinity. These round far better than 0, ±1 and ±2.
static const double points[] = {0, 0.625, -0.625, 1.5, -1.5, 3};
enum { TILE = 4 };

// Winograd's minimal filtering (Toom-Cook): `length` outputs from `first` on, in length + taps - 1 products.
// With M_j the product of (x - p) over the other finite points, B's row is the coefficients of M_j(x) /
// M_j(p_j), and those of G and A are powers of p_j. So tiles of different lengths share the rows of G.
static void add_tile(cpu_scheme *scheme, int first, int length) {
    const int side = scheme->input.from_length, taps = scheme->filter.from_length,
              finite_count = length + taps - 2;
    for (int j = 0; j <= finite_count; j++) {
        const bool is_finite = j < finite_count;
        double polynomial[sizeof points / sizeof *points + 1] = {1}, value = 1;
        for (int other = 0; other < finite_count; other++) {
            if (other != j) {
                for (int power = finite_count; power >= 0; power--) {
                    polynomial[power] =
                        (power ? polynomial[power - 1] : 0) - points[other] * polynomial[power];
                }
                value *= is_finite ? points[j] - points[other] : 1;
            }
        }
        const int product = add_product(scheme, is_finite ? j : scheme->filter.to_length - 1);
        for (int power = 0; power <= finite_count; power++) {
            add_term(&scheme->input.rows[product], first - taps / 2 + power, side, polynomial[power] / value);
        }
        for (int out = 0; out < length; out++) {
            add_term(&scheme->output.rows[product], first + out, side,
                     is_finite ? pow(points[j], out) : out == length - 1);
        }
    }
}

static void make_winograd(int side, int taps, cpu_scheme *scheme) {
    const int at_infinity = TILE + taps - 2;
    scheme->filter.to_length = at_infinity + 1;
    for (int group = 0; group <= at_infinity; group++) {
        for (int tap = 0; tap < taps; tap++) {
            add_term(&scheme->filter.rows[group], tap, taps,
                     group < at_infinity ? pow(points[group], tap) : tap == taps - 1);
        }
    }
    for (int first = 0; first < side; first += TILE) {
        add_tile(scheme, first, ost_min_int(TILE, side - first));
    }
}

static cpu_mixing transposed(const cpu_mixing *mixing) {
    cpu_mixing back = {.from_length = mixing->to_length, .to_length = mixing->from_length};
    for (int r = 0; r < mixing->to_length; r++) {
        const cpu_sum *row = &mixing->rows[r];
        for (int t = 0; t < row->count; t++) {
            add_term(&back.rows[row->index[t]], r, mixing->to_length, row->factor[t]);
        }
    }
    return back;
}

void cpu_scheme_make(int side, int taps, int stride, cpu_scheme *scheme) {
    *scheme = (cpu_scheme){
        .input.from_length = side, .filter.from_length = taps, .output.from_length = (side - 1) / stride + 1};
    if (taps == 3 && stride == 2 && side == 7) {
        make_strided(scheme);
    } else if (taps == 1 || stride != 1 || side == 1) {
        make_direct(side, taps, stride, scheme);
    } else if (side == 2) {
        make_pair(scheme);
    } else {
        make_winograd(side, taps, scheme);
    }
    if (taps < 4) {
        scheme->input_back = transposed(&scheme->input);
    }
    scheme->filter_back = transposed(&scheme->filter);
    scheme->output_back = transposed(&scheme->output);
}

// Evenly spaced cells of one cube.
typedef struct cells {
    cpu_cubes cube;
    int first, step;
} cells;

CPU_INLINE float *cell_at(const cells *run, int cell) {
    return run->cube.at + (run->cube.slots ? run->cube.slots[cell] : cell) * run->cube.cell_step;
}

typedef struct pass {
    cells from, to;
    int index_step;    // cells from one of a sum's indices to the next
    int count, length; // runs of floats
    bool adds;
} pass;

CPU_INLINE void mix_terms(const cpu_sum *row, const pass *given, const int term_count) {
    const pass work = *given;
    const cpu_sum sum = *row;
    for (int c = 0; c < work.count; c++) {
        const float *terms[MOST_TERMS];
        for (int t = 0; t < term_count; t++) {
            terms[t] =
                cell_at(&work.from, work.from.first + c * work.from.step + sum.index[t] * work.index_step);
        }
        float *to = cell_at(&work.to, work.to.first + c * work.to.step);
        for (ptrdiff_t i = 0; i < work.length; i += LANES) {
            wide total = {0};
            if (work.adds) {
                total = *(wide *)(to + i);
            }
            for (int t = 0; t < term_count; t++) {
                total += sum.factor[t] * *(const wide *)(terms[t] + i);
            }
            *(wide *)(to + i) = total;
        }
    }
}

// A constant count of terms keeps the factors in registers.
#define MIX_CASE(count)                                                                                      \
    case count:                                                                                              \
        mix_terms(sum, work, count);                                                                         \
        break;

CPU_KERNEL void mix(const cpu_sum *sum, const pass *work) {
    switch (sum->count) {
        MIX_CASE(0) MIX_CASE(1) MIX_CASE(2) MIX_CASE(3) MIX_CASE(4) MIX_CASE(5) MIX_CASE(6)
    }
}

// One plane of the result, through two planes that stay in the cache.
static void mix_plane(const cpu_mixing *mixing, int axes, cpu_cubes from, cpu_cubes to, int z, int channels,
                      bool adds) {
    _Alignas(64) float planes[2][MOST_PLANE_FLOATS];
    const cpu_cubes along_z = {.at = planes[0], .cell_step = channels},
                    along_y = {.at = planes[axes == 3], .cell_step = channels};
    const int n = mixing->from_length, m = mixing->to_length;
    const int from_cells = axes == 3 ? n * n : n, to_rows = axes == 3 ? m : 1;
    const int joined = !from.slots && from.cell_step == channels ? from_cells : 1;
    mix(&mixing->rows[z],
        &(pass){{from, 0, 1}, {along_z, 0, 1}, from_cells, from_cells / joined, joined * channels, false});
    for (int y = 0; axes == 3 && y < m; y++) {
        mix(&mixing->rows[y], &(pass){{along_z, 0, 0}, {along_y, y * n, 0}, n, 1, n * channels, false});
    }
    for (int x = 0; x < m; x++) {
        mix(&mixing->rows[x],
            &(pass){{along_y, 0, n}, {to, z * to_rows * m + x, m}, 1, to_rows, channels, adds});
    }
}

void cpu_mix_cubes(const cpu_mixing *mixing, int axes, cpu_cubes from, cpu_cubes to, int item_count,
                   int channels, bool adds, int team) {
#pragma omp parallel for collapse(2) num_threads(team)
    for (int item = 0; item < item_count; item++) {
        for (int z = 0; z < mixing->to_length; z++) {
            cpu_cubes source = from, target = to;
            source.at += item * from.item_step;
            target.at += item * to.item_step;
            mix_plane(mixing, axes, source, target, z, channels, adds);
        }
    }
}
