// A unit works through its batch in chunks, and normalises each while it is still in the cache.
//
// With a small filter the batch is split into shares, each with one thread and a filter gradient of its own.
// With a large one there is a single share, and the threads work on each chunk together.
#include "learn/nets/cpu/convolution.h"
#include "learn/nets/cpu/normalise.h"

#include <omp.h>

enum { MOST_SHARES = 16, LEAST_SHARES = 4, SHARED_FLOATS = 4 << 20, SHARE_ROWS = 256 };

typedef struct unit_plan {
    cpu_convolution convolution;
    cpu_norm norm;
    int share_count, chunk;
    size_t raw_size;     // floats for one sample
    size_t thread_size;  // of the workspace: a chunk's raw values or their gradient, then its scratch
    size_t threads_size; // after which come the shares' filter gradients
    float *raw;          // [capacity][raw_size], while training
} unit_plan;

static int share_count_for(const cpu_convolution *convolution, const ost_unit *unit, int capacity) {
    const size_t rows = ost_map_size(ost_unit_convolved_side(unit), capacity);
    int count = MOST_SHARES;
    while (count * convolution->filter_size > SHARED_FLOATS || (size_t)count * SHARE_ROWS > rows) {
        count /= 2;
    }
    return count >= LEAST_SHARES ? count : 1;
}

void cpu_plan_unit(ost_backend *backend, ost_unit *unit, int capacity, bool trains) {
    cpu_backend *cpu = (cpu_backend *)backend;
    unit_plan *plan = unit->plan = cpu_allocate(cpu, 1, sizeof *plan);
    if (!plan) {
        return;
    }
    cpu_convolution_plan(cpu, unit, &plan->convolution);
    cpu_norm_plan(cpu, unit, capacity, trains, &plan->norm);
    plan->share_count = share_count_for(&plan->convolution, unit, capacity);
    plan->chunk = ost_min_int(plan->convolution.chunk * (plan->share_count == 1 && unit->kernel == 1 ? 2 : 1),
                              capacity);
    plan->raw_size = ost_map_size(ost_unit_convolved_side(unit), unit->out_channels);
    plan->raw = cpu_allocate(cpu, trains ? capacity * plan->raw_size : 0, sizeof(float));
    plan->thread_size =
        plan->chunk * plan->raw_size + cpu_convolution_scratch(&plan->convolution, unit, plan->chunk);
    plan->thread_size = (plan->thread_size + 15) / 16 * 16;
    plan->threads_size = ost_min_int(cpu->threads, plan->share_count) * plan->thread_size;
    const size_t needed =
        plan->threads_size + (trains ? plan->share_count * plan->convolution.filter_size : 0);
    cpu->workspace_size = needed > cpu->workspace_size ? needed : cpu->workspace_size;
}

void cpu_load_unit(ost_backend *backend, const ost_unit *unit) {
    cpu_backend *cpu = (cpu_backend *)backend;
    if (!cpu->workspace) {
        cpu->workspace = cpu_allocate(cpu, cpu->workspace_size, sizeof(float));
    }
    cpu_convolution_load(&((const unit_plan *)unit->plan)->convolution, unit, cpu->threads);
}

// Where a share sums its filter gradient. The first takes the unit's own, if that has the right form.
static float *share_gradient(const cpu_backend *cpu, const ost_unit *unit, int share) {
    const unit_plan *plan = unit->plan;
    return share == 0 && !plan->convolution.filter
               ? unit->filter_gradient
               : cpu->workspace + plan->threads_size + share * plan->convolution.filter_size;
}

typedef enum pass { PREDICT, TRAIN_FORWARD, TRAIN_BACKWARD } pass;

// `own` has room for the chunk's raw values.
static void run_chunk(const cpu_chunk *chunk, pass which, float *own, int share, bool is_first) {
    const ost_unit *unit = chunk->unit;
    const unit_plan *plan = unit->plan;
    float *raw = which == PREDICT ? own : plan->raw + chunk->first * plan->raw_size;
    if (which != TRAIN_BACKWARD) {
        cpu_convolve(&plan->convolution, chunk, raw);
    }
#pragma omp parallel for num_threads(ost_max_int(chunk->team, 1))
    for (int s = 0; s < chunk->count; s++) {
        const size_t start = s * plan->raw_size;
        if (which == PREDICT) {
            cpu_norm_finish(&plan->norm, unit, chunk->first + s, raw + start, false);
        } else if (which == TRAIN_FORWARD) {
            cpu_norm_sum(&plan->norm, unit, chunk->first + s, raw + start);
        } else {
            cpu_norm_finish_back(&plan->norm, unit, chunk->first + s, raw + start, own + start);
        }
    }
    if (which == TRAIN_BACKWARD) {
        cpu_convolve_back(&plan->convolution, chunk, own, share_gradient(chunk->cpu, unit, share), !is_first);
    }
}

static void run_share(cpu_backend *cpu, const ost_unit *unit, pass which, int share, int first, int count,
                      int thread) {
    const unit_plan *plan = unit->plan;
    const int chunk_count = (count + plan->chunk - 1) / plan->chunk;
    float *own = cpu->workspace + thread * plan->thread_size;
    for (int c = 0; c < chunk_count; c++) {
        const int start = count * c / chunk_count, end = count * (c + 1) / chunk_count;
        const cpu_chunk chunk = {cpu,
                                 unit,
                                 first + start,
                                 end - start,
                                 plan->share_count == 1 ? cpu->threads : 0,
                                 own + plan->chunk * plan->raw_size};
        run_chunk(&chunk, which, own, share, c == 0);
    }
}

// Returns how many shares there were.
static int run_batch(cpu_backend *cpu, const ost_unit *unit, pass which, int count) {
    const unit_plan *plan = unit->plan;
    const int shares = ost_min_int(plan->share_count, count);
    if (plan->share_count == 1) {
        run_share(cpu, unit, which, 0, 0, count, 0);
        return 1;
    }
#pragma omp parallel for schedule(dynamic) num_threads(ost_min_int(cpu->threads, shares))
    for (int share = 0; share < shares; share++) {
        const int first = count * share / shares;
        run_share(cpu, unit, which, share, first, count * (share + 1) / shares - first, omp_get_thread_num());
    }
    return shares;
}

void cpu_forward(ost_backend *backend, const ost_unit *unit, int count, bool is_training) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const unit_plan *plan = unit->plan;
    if (cpu->failure) {
        return;
    }
    if (!is_training) {
        cpu_norm_use_running(&plan->norm, unit);
        run_batch(cpu, unit, PREDICT, count);
        return;
    }
    run_batch(cpu, unit, TRAIN_FORWARD, count);
    cpu_norm_use_batch(&plan->norm, unit, count);
#pragma omp parallel for num_threads(cpu->threads)
    for (int sample = 0; sample < count; sample++) {
        cpu_norm_finish(&plan->norm, unit, sample, plan->raw + sample * plan->raw_size, true);
    }
}

void cpu_backward(ost_backend *backend, const ost_unit *unit, int count) {
    cpu_backend *cpu = (cpu_backend *)backend;
    const unit_plan *plan = unit->plan;
    if (cpu->failure) {
        return;
    }
#pragma omp parallel for num_threads(cpu->threads)
    for (int sample = 0; sample < count; sample++) {
        cpu_norm_sum_back(&plan->norm, unit, sample, plan->raw + sample * plan->raw_size);
    }
    cpu_norm_use_batch_back(&plan->norm, unit, count);
    const int shares = run_batch(cpu, unit, TRAIN_BACKWARD, count);
    float *total = share_gradient(cpu, unit, 0);
    for (int share = 1; share < shares; share++) {
        const float *part = share_gradient(cpu, unit, share);
#pragma omp parallel for simd num_threads(cpu->threads)
        for (size_t i = 0; i < plan->convolution.filter_size; i++) {
            total[i] += part[i];
        }
    }
    cpu_convolution_unload(&plan->convolution, unit, total, cpu->threads);
}
