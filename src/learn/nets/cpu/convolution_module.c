#include "learn/nets/cpu/convolution.h"

#include "learn/nets/cpu/one_channel.h"

// Enough rows in a product to pay for oneDNN's packing of the filter.
enum { SCHEMED_ROWS = 96, PLAIN_ROWS = 400 };

static int cubed(int side) {
    return side * side * side;
}

static int cell_count(const cpu_convolution *plan, int side) {
    return plan->axes == 3 ? cubed(side) : side * side;
}

// Products of the same groups lie together, so that they are the rows of one matrix. The first is of group 0.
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

static void plan_scheme(cpu_backend *cpu, const ost_unit *unit, cpu_convolution *plan) {
    if (plan->method == CPU_FOLDED) {
        cpu_scheme_make(unit->side / 2, FOLDED_TAPS, 1, &plan->scheme);
        plan->axes = 2;
        plan->cell_rows = unit->side / 2;
        plan->depth = FOLDED_DEPTH;
        plan->folded_filter = cpu_allocate(
            cpu, (size_t)unit->out_channels * FOLDED_TAPS * FOLDED_TAPS * FOLDED_DEPTH, sizeof(float));
    } else {
        cpu_scheme_make(unit->side, unit->kernel, unit->stride, &plan->scheme);
    }
    plan->group_count = cell_count(plan, plan->scheme.filter.to_length);
    plan->slot_count = cell_count(plan, plan->scheme.input.to_length);
    const int rows = unit->kernel == 1 ? PLAIN_ROWS : SCHEMED_ROWS;
    plan->chunk =
        plan->method == CPU_FOLDED ? 1 : (rows * plan->group_count + plan->slot_count - 1) / plan->slot_count;
    plan->filter_size = (size_t)plan->group_count * unit->out_channels * plan->depth;
    plan->filter = cpu_allocate(cpu, plan->filter_size, sizeof(float));
    plan->first_slot = cpu_allocate(cpu, plan->group_count + 1, sizeof(int));
    plan->slots = cpu_allocate(cpu, plan->slot_count, sizeof(int));
    if (plan->slots) {
        order_slots(plan);
    }
}

void cpu_convolution_plan(cpu_backend *cpu, const ost_unit *unit, cpu_convolution *plan) {
    *plan =
        (cpu_convolution){.chunk = 1,
                          .filter_size = ost_map_size(unit->kernel, unit->in_channels * unit->out_channels),
                          .axes = 3,
                          .cell_rows = 1,
                          .depth = unit->in_channels};
    if (unit->kernel == 1 && unit->stride == 1) {
        plan->method = CPU_PLAIN;
        plan->chunk = (PLAIN_ROWS + cubed(unit->side) - 1) / cubed(unit->side);
    } else if (unit->in_channels == 1 && unit->stride == 1) {
        plan->method = CPU_UNROLLED;
    } else {
        plan->method = unit->in_channels == 1 ? CPU_FOLDED : CPU_SCHEMED;
        plan_scheme(cpu, unit, plan);
    }
}

// The scratch begins with the factors and the results of the scheme's products.
static size_t products_size(const cpu_convolution *plan, const ost_unit *unit, int count) {
    return (size_t)plan->slot_count * count * plan->cell_rows * (plan->depth + unit->out_channels);
}

// With one channel there follow the padded sample and its rearranged form, which is larger if folded.
size_t cpu_convolution_scratch(const cpu_convolution *plan, const ost_unit *unit, int count) {
    return products_size(plan, unit, count) +
           (unit->in_channels == 1 ? cpu_padded_size(unit) + ost_map_size(unit->side / 2, FOLDED_DEPTH) : 0);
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

static factors unrolled_factors(const cpu_chunk *chunk, int z, float *filter, float *result) {
    const ost_unit *unit = chunk->unit;
    const int rows = unit->side * unit->side, depth = cubed(unit->kernel);
    float *input = chunk->scratch + cpu_padded_size(unit);
    if (z == 0) {
        cpu_pad(unit, chunk_of(chunk, unit->input), chunk->scratch);
    }
    cpu_unroll(unit, chunk->scratch, z, input);
    return (factors){rows, depth, input, {filter, depth}, result + z * rows * unit->out_channels};
}

// [item][cell][channel]
static cpu_cubes as_maps(const cpu_convolution *plan, float *at, int side, int channels) {
    return (cpu_cubes){at, (ptrdiff_t)cell_count(plan, side) * channels, channels, NULL};
}

// [slot][sample][row][channel]
static cpu_cubes as_products(const cpu_convolution *plan, const cpu_chunk *chunk, bool of_result) {
    const ptrdiff_t size = (ptrdiff_t)plan->cell_rows * (of_result ? chunk->unit->out_channels : plan->depth);
    const ptrdiff_t skipped =
        of_result ? (ptrdiff_t)plan->slot_count * chunk->count * plan->cell_rows * plan->depth : 0;
    return (cpu_cubes){chunk->scratch + skipped, size, chunk->count * size, plan->slots};
}

// [group][out channel][in channel]
static cpu_cubes as_groups(const cpu_convolution *plan, const ost_unit *unit, float *at) {
    return (cpu_cubes){at, plan->depth, (ptrdiff_t)unit->out_channels * plan->depth, NULL};
}

static factors group_factors(const cpu_convolution *plan, const cpu_chunk *chunk, int group, float *filter) {
    const cpu_cubes input = as_products(plan, chunk, false), result = as_products(plan, chunk, true);
    const int first = plan->first_slot[group];
    return (factors){(plan->first_slot[group + 1] - first) * chunk->count * plan->cell_rows,
                     plan->depth,
                     input.at + first * input.cell_step,
                     {filter + group * as_groups(plan, chunk->unit, filter).cell_step, plan->depth},
                     result.at + first * result.cell_step};
}

// Forward, unless there is a filter gradient to find.
static void multiply_group(const cpu_convolution *plan, const cpu_chunk *chunk, int group,
                           float *filter_gradient, bool adds_to_filter) {
    if (filter_gradient) {
        multiply_for_filter(chunk, group_factors(plan, chunk, group, filter_gradient), adds_to_filter);
    } else {
        multiply_forward(chunk, group_factors(plan, chunk, group, plan->filter));
    }
    if (filter_gradient && chunk->unit->input_gradient) {
        multiply_for_input(chunk, group_factors(plan, chunk, group, plan->filter), false);
    }
}

// A team shares the groups out; or, if there is only one, its tiles.
static void multiply_groups(const cpu_convolution *plan, const cpu_chunk *chunk, float *filter_gradient,
                            bool adds_to_filter) {
    if (plan->group_count == 1) {
        multiply_group(plan, chunk, 0, filter_gradient, adds_to_filter);
        return;
    }
    cpu_chunk alone = *chunk;
    alone.team = 0;
#pragma omp parallel for schedule(dynamic) num_threads(ost_max_int(chunk->team, 1))
    for (int group = 0; group < plan->group_count; group++) {
        multiply_group(plan, &alone, group, filter_gradient, adds_to_filter);
    }
}

// From the chunk's maps to its products, of the input or of the result.
static void spread(const cpu_convolution *plan, const cpu_chunk *chunk, const cpu_mixing *mixing, float *maps,
                   bool of_result) {
    const cpu_cubes products = as_products(plan, chunk, of_result);
    const int channels = (int)products.item_step;
    cpu_mix_cubes(mixing, plan->axes, as_maps(plan, maps, mixing->from_length, channels), products,
                  chunk->count, channels, false, ost_max_int(chunk->team, 1));
}

static void gather(const cpu_convolution *plan, const cpu_chunk *chunk, const cpu_mixing *mixing, float *maps,
                   bool of_result) {
    const cpu_cubes products = as_products(plan, chunk, of_result);
    const int channels = (int)products.item_step;
    cpu_mix_cubes(mixing, plan->axes, products, as_maps(plan, maps, mixing->to_length, channels),
                  chunk->count, channels, !of_result && chunk->unit->adds_to_input_gradient,
                  ost_max_int(chunk->team, 1));
}

static void spread_input(const cpu_convolution *plan, const cpu_chunk *chunk) {
    const ost_unit *unit = chunk->unit;
    float *input = chunk_of(chunk, unit->input);
    if (plan->method == CPU_FOLDED) { // a chunk is one sample
        float *padded = chunk->scratch + products_size(plan, unit, 1);
        cpu_pad(unit, input, padded);
        input = padded + cpu_padded_size(unit);
        cpu_fold(unit, padded, input);
    }
    spread(plan, chunk, &plan->scheme.input, input, false);
}

void cpu_convolve(const cpu_convolution *plan, const cpu_chunk *chunk, float *result) {
    const ost_unit *unit = chunk->unit;
    if (plan->method == CPU_PLAIN) {
        multiply_forward(chunk, plain_factors(chunk, unit->input, unit->filter, result));
    } else if (plan->method == CPU_UNROLLED) {
        for (int z = 0; z < unit->side; z++) {
            multiply_forward(chunk, unrolled_factors(chunk, z, unit->filter, result));
        }
    } else {
        spread_input(plan, chunk);
        multiply_groups(plan, chunk, NULL, false);
        gather(plan, chunk, &plan->scheme.output_back, result, true);
    }
}

// Only a network's first unit has one channel, and it alone needs no gradient for its input.
void cpu_convolve_back(const cpu_convolution *plan, const cpu_chunk *chunk, float *gradient,
                       float *filter_gradient, bool adds_to_filter) {
    const ost_unit *unit = chunk->unit;
    if (plan->method == CPU_PLAIN) {
        multiply_for_filter(chunk, plain_factors(chunk, unit->input, filter_gradient, gradient),
                            adds_to_filter);
        multiply_for_input(chunk, plain_factors(chunk, unit->input_gradient, unit->filter, gradient),
                           unit->adds_to_input_gradient);
    } else if (plan->method == CPU_UNROLLED) {
        for (int z = 0; z < unit->side; z++) {
            multiply_for_filter(chunk, unrolled_factors(chunk, z, filter_gradient, gradient),
                                adds_to_filter || z > 0);
        }
    } else {
        spread_input(plan, chunk);
        spread(plan, chunk, &plan->scheme.output, gradient, true);
        multiply_groups(plan, chunk, filter_gradient, adds_to_filter);
    }
    if (plan->method == CPU_SCHEMED) {
        gather(plan, chunk, &plan->scheme.input_back, chunk_of(chunk, unit->input_gradient), false);
    }
}

static cpu_cubes as_taps(const cpu_convolution *plan, float *filter) {
    return as_maps(plan, plan->folded_filter ? plan->folded_filter : filter, plan->scheme.filter.from_length,
                   plan->depth);
}

void cpu_convolution_load(const cpu_convolution *plan, const ost_unit *unit, int team) {
    if (plan->folded_filter) {
        cpu_fold_filter(unit, plan->folded_filter, false);
    }
    if (plan->filter) {
        cpu_mix_cubes(&plan->scheme.filter, plan->axes, as_taps(plan, unit->filter),
                      as_groups(plan, unit, plan->filter), unit->out_channels, plan->depth, false, team);
    }
}

void cpu_convolution_unload(const cpu_convolution *plan, const ost_unit *unit, float *filter_gradient,
                            int team) {
    if (plan->filter) {
        cpu_mix_cubes(&plan->scheme.filter_back, plan->axes, as_groups(plan, unit, filter_gradient),
                      as_taps(plan, unit->filter_gradient), unit->out_channels, plan->depth, false, team);
    }
    if (plan->folded_filter) {
        cpu_fold_filter(unit, plan->folded_filter, true);
    }
}
