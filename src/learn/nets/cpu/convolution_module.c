#include "learn/nets/cpu/convolution.h"

#include <string.h>

// Enough rows in a product to pay for oneDNN's packing of the filter.
enum { SCHEMED_ROWS = 96, PLAIN_ROWS = 400 };

static int cubed(int side) {
    return side * side * side;
}

// Products of the same groups lie together, so that they are the rows of one matrix.
static void order_slots(cpu_convolution *plan) {
    const int n = plan->scheme.input.to_length, groups = plan->scheme.filter.to_length,
              *of = plan->scheme.group;
    for (int group = 0, slot = 0; group < plan->group_count; group++) {
        for (int p = 0; p < plan->slot_count; p++) {
            if ((of[p / (n * n)] * groups + of[p / n % n]) * groups + of[p % n] == group) {
                plan->slots[p] = slot++;
            }
        }
        plan->first_slot[group + 1] = slot;
    }
}

void cpu_convolution_plan(cpu_backend *cpu, const ost_unit *unit, cpu_convolution *plan) {
    plan->filter_size = ost_map_size(unit->kernel, unit->in_channels * unit->out_channels);
    if (unit->in_channels == 1) {
        plan->method = CPU_UNROLLED;
        plan->chunk = 1;
        return;
    }
    if (unit->kernel == 1 && unit->stride == 1) {
        plan->method = CPU_PLAIN;
        plan->chunk = (PLAIN_ROWS + cubed(unit->side) - 1) / cubed(unit->side);
        return;
    }
    plan->method = CPU_SCHEMED;
    cpu_scheme_make(unit, &plan->scheme);
    plan->group_count = cubed(plan->scheme.filter.to_length);
    plan->slot_count = cubed(plan->scheme.input.to_length);
    const int rows = unit->kernel == 1 ? PLAIN_ROWS : SCHEMED_ROWS;
    plan->chunk = (rows * plan->group_count + plan->slot_count - 1) / plan->slot_count;
    plan->filter_size = (size_t)plan->group_count * unit->out_channels * unit->in_channels;
    plan->filter = cpu_allocate(cpu, plan->filter_size, sizeof(float));
    plan->first_slot = cpu_allocate(cpu, plan->group_count + 1, sizeof(int));
    plan->slots = cpu_allocate(cpu, plan->slot_count, sizeof(int));
    if (plan->slots) {
        order_slots(plan);
    }
}

static int padded_side(const ost_unit *unit) {
    return unit->side + unit->kernel - 1;
}

size_t cpu_convolution_scratch(const cpu_convolution *plan, const ost_unit *unit, int count) {
    const int side = ost_unit_convolved_side(unit);
    return plan->method == CPU_UNROLLED
               ? (size_t)cubed(padded_side(unit)) + side * side * cubed(unit->kernel) + 2 * LANES
               : (size_t)plan->slot_count * count * (unit->in_channels + unit->out_channels);
}

static void multiply(const cpu_chunk *chunk, const ost_product *product) {
    if (chunk->team) {
        cpu_multiply_tiled(chunk->cpu, product, chunk->team);
    } else {
        cpu_multiply_alone(chunk->cpu, product);
    }
}

// result = input filterᵀ, with `rows` rows of `depth` values in the input.
typedef struct factors {
    int rows, depth;
    float *input;
    ost_matrix filter;
    float *result;
} factors;

static void multiply_forward(const cpu_chunk *chunk, factors f) {
    const int width = chunk->unit->out_channels;
    multiply(chunk,
             &(ost_product){
                 f.rows, width, f.depth, {f.input, f.depth}, f.filter, {f.result, width}, .flips_b = true});
}

// In these two, the result and the factor that is found stand for their gradients.
static void multiply_for_filter(const cpu_chunk *chunk, factors f, bool adds) {
    const int width = chunk->unit->out_channels;
    multiply(chunk, &(ost_product){width,
                                   f.depth,
                                   f.rows,
                                   {f.result, width},
                                   {f.input, f.depth},
                                   f.filter,
                                   .flips_a = true,
                                   .adds = adds});
}

static void multiply_for_input(const cpu_chunk *chunk, factors f, bool adds) {
    const int width = chunk->unit->out_channels;
    multiply(chunk,
             &(ost_product){
                 f.rows, f.depth, width, {f.result, width}, f.filter, {f.input, f.depth}, .adds = adds});
}

static float *chunk_of(const cpu_chunk *chunk, float *inputs) {
    return inputs + chunk->first * ost_map_size(chunk->unit->side, chunk->unit->in_channels);
}

static factors plain_factors(const cpu_chunk *chunk, float *inputs, float *filter, float *result) {
    const int depth = chunk->unit->in_channels;
    return (factors){
        chunk->count * cubed(chunk->unit->side), depth, chunk_of(chunk, inputs), {filter, depth}, result};
}

static void pad_sample(const cpu_chunk *chunk) {
    const int side = chunk->unit->side, padded = padded_side(chunk->unit), pad = chunk->unit->kernel / 2;
    const float *input = chunk_of(chunk, chunk->unit->input);
    memset(chunk->scratch, 0, (cubed(padded) + LANES) * sizeof(float));
    for (int z = 0; z < side; z++) {
        for (int y = 0; y < side; y++) {
            memcpy(chunk->scratch + ((z + pad) * padded + y + pad) * padded + pad,
                   input + (z * side + y) * side, side * sizeof(float));
        }
    }
}

// A line of taps is copied as one vector, whose excess the next line overwrites.
CPU_INLINE void unroll(const ost_unit *unit, const int kernel, const float *padded, int depth, float *rows) {
    const ptrdiff_t side = ost_unit_convolved_side(unit), pitch = padded_side(unit), stride = unit->stride;
    for (ptrdiff_t y = 0; y < side; y++) {
        for (ptrdiff_t x = 0; x < side; x++) {
            const float *corner = padded + (y * pitch + x) * stride;
            for (int z = 0; z < depth; z++) {
                for (int line = 0; line < kernel; line++, rows += kernel) {
                    memcpy(rows, corner + (z * pitch + line) * pitch,
                           (kernel > 4 ? LANES : 4) * sizeof(float));
                }
            }
        }
    }
}

// One plane of the padded sample's outputs, without the planes of taps that see only padding.
static factors unrolled_factors(const cpu_chunk *chunk, int z, float *filter, float *result) {
    const ost_unit *unit = chunk->unit;
    const int side = ost_unit_convolved_side(unit), pitch = padded_side(unit), kernel = unit->kernel;
    const int first = ost_max_int(0, kernel / 2 - z * unit->stride);
    const int depth = ost_min_int(kernel, unit->side + kernel / 2 - z * unit->stride) - first;
    const float *padded = chunk->scratch + (z * unit->stride + first) * pitch * pitch;
    float *rows = chunk->scratch + cubed(pitch) + LANES;
    if (kernel == 3) {
        unroll(unit, 3, padded, depth, rows);
    } else {
        unroll(unit, 7, padded, depth, rows);
    }
    return (factors){side * side,
                     depth * kernel * kernel,
                     rows,
                     {filter + first * kernel * kernel, cubed(kernel)},
                     result + z * side * side * unit->out_channels};
}

static cpu_cubes as_maps(float *at, int side, int channels) {
    return (cpu_cubes){at, (ptrdiff_t)ost_map_size(side, channels), channels, NULL};
}

// [slot][sample][channel]
static cpu_cubes as_products(const cpu_convolution *plan, const cpu_chunk *chunk, bool of_result) {
    const int channels = of_result ? chunk->unit->out_channels : chunk->unit->in_channels;
    const ptrdiff_t skipped =
        of_result ? (ptrdiff_t)plan->slot_count * chunk->count * chunk->unit->in_channels : 0;
    return (cpu_cubes){chunk->scratch + skipped, channels, (ptrdiff_t)chunk->count * channels, plan->slots};
}

// [group][out channel][in channel]
static cpu_cubes as_groups(const ost_unit *unit, float *at) {
    return (cpu_cubes){at, unit->in_channels, (ptrdiff_t)unit->out_channels * unit->in_channels, NULL};
}

static factors group_factors(const cpu_convolution *plan, const cpu_chunk *chunk, int group, float *filter) {
    const cpu_cubes input = as_products(plan, chunk, false), result = as_products(plan, chunk, true);
    const int first = plan->first_slot[group], depth = chunk->unit->in_channels;
    return (factors){(plan->first_slot[group + 1] - first) * chunk->count,
                     depth,
                     input.at + first * input.cell_step,
                     {filter + group * as_groups(chunk->unit, filter).cell_step, depth},
                     result.at + first * result.cell_step};
}

// A team shares the groups out; or, if there is only one, its tiles.
static cpu_chunk for_one_group(const cpu_convolution *plan, const cpu_chunk *chunk, int *group_team) {
    cpu_chunk part = *chunk;
    *group_team = plan->group_count > 1 ? ost_max_int(chunk->team, 1) : 1;
    part.team = plan->group_count > 1 ? 0 : chunk->team;
    return part;
}

static void spread_input(const cpu_convolution *plan, const cpu_chunk *chunk) {
    const ost_unit *unit = chunk->unit;
    cpu_mix_cubes(&plan->scheme.input, as_maps(chunk_of(chunk, unit->input), unit->side, unit->in_channels),
                  as_products(plan, chunk, false), chunk->count, unit->in_channels, false,
                  ost_max_int(chunk->team, 1));
}

static void convolve_schemed(const cpu_convolution *plan, const cpu_chunk *chunk, float *result) {
    const ost_unit *unit = chunk->unit;
    int group_team;
    const cpu_chunk part = for_one_group(plan, chunk, &group_team);
    spread_input(plan, chunk);
#pragma omp parallel for schedule(dynamic) num_threads(group_team)
    for (int group = 0; group < plan->group_count; group++) {
        multiply_forward(&part, group_factors(plan, chunk, group, plan->filter));
    }
    cpu_mix_cubes(&plan->scheme.output_back, as_products(plan, chunk, true),
                  as_maps(result, ost_unit_convolved_side(unit), unit->out_channels), chunk->count,
                  unit->out_channels, false, ost_max_int(chunk->team, 1));
}

static void convolve_schemed_back(const cpu_convolution *plan, const cpu_chunk *chunk, float *gradient,
                                  float *filter_gradient, bool adds_to_filter) {
    const ost_unit *unit = chunk->unit;
    const int team = ost_max_int(chunk->team, 1);
    int group_team;
    const cpu_chunk part = for_one_group(plan, chunk, &group_team);
    spread_input(plan, chunk);
    cpu_mix_cubes(&plan->scheme.output, as_maps(gradient, ost_unit_convolved_side(unit), unit->out_channels),
                  as_products(plan, chunk, true), chunk->count, unit->out_channels, false, team);
#pragma omp parallel for schedule(dynamic) num_threads(group_team)
    for (int group = 0; group < plan->group_count; group++) {
        multiply_for_filter(&part, group_factors(plan, chunk, group, filter_gradient), adds_to_filter);
        multiply_for_input(&part, group_factors(plan, chunk, group, plan->filter), false);
    }
    cpu_mix_cubes(&plan->scheme.input_back, as_products(plan, chunk, false),
                  as_maps(chunk_of(chunk, unit->input_gradient), unit->side, unit->in_channels), chunk->count,
                  unit->in_channels, unit->adds_to_input_gradient, team);
}

void cpu_convolve(const cpu_convolution *plan, const cpu_chunk *chunk, float *result) {
    const ost_unit *unit = chunk->unit;
    if (plan->method == CPU_SCHEMED) {
        convolve_schemed(plan, chunk, result);
    } else if (plan->method == CPU_PLAIN) {
        multiply_forward(chunk, plain_factors(chunk, unit->input, unit->filter, result));
    } else {
        pad_sample(chunk);
        for (int z = 0; z < ost_unit_convolved_side(unit); z++) {
            multiply_forward(chunk, unrolled_factors(chunk, z, unit->filter, result));
        }
    }
}

// Only a network's first unit has one channel, and it alone needs no gradient for its input.
void cpu_convolve_back(const cpu_convolution *plan, const cpu_chunk *chunk, float *gradient,
                       float *filter_gradient, bool adds_to_filter) {
    const ost_unit *unit = chunk->unit;
    if (plan->method == CPU_SCHEMED) {
        convolve_schemed_back(plan, chunk, gradient, filter_gradient, adds_to_filter);
    } else if (plan->method == CPU_PLAIN) {
        multiply_for_filter(chunk, plain_factors(chunk, unit->input, filter_gradient, gradient),
                            adds_to_filter);
        multiply_for_input(chunk, plain_factors(chunk, unit->input_gradient, unit->filter, gradient),
                           unit->adds_to_input_gradient);
    } else {
        if (!adds_to_filter) {
            memset(filter_gradient, 0, plan->filter_size * sizeof(float));
        }
        pad_sample(chunk);
        for (int z = 0; z < ost_unit_convolved_side(unit); z++) {
            multiply_for_filter(chunk, unrolled_factors(chunk, z, filter_gradient, gradient), true);
        }
    }
}

void cpu_convolution_load(const cpu_convolution *plan, const ost_unit *unit, int team) {
    if (plan->filter) {
        cpu_mix_cubes(&plan->scheme.filter, as_maps(unit->filter, unit->kernel, unit->in_channels),
                      as_groups(unit, plan->filter), unit->out_channels, unit->in_channels, false, team);
    }
}

void cpu_convolution_unload(const cpu_convolution *plan, const ost_unit *unit, float *filter_gradient,
                            int team) {
    if (plan->filter) {
        cpu_mix_cubes(&plan->scheme.filter_back, as_groups(unit, filter_gradient),
                      as_maps(unit->filter_gradient, unit->kernel, unit->in_channels), unit->out_channels,
                      unit->in_channels, false, team);
    }
}
