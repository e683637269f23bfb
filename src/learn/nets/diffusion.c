// Inverted conditional diffusion: the paper's equations 2 to 7 and Algorithm 1.
//
// The denoiser's first layer is linear in the condition, the noisy label and the time step's embedding. So
// the reverse chain finds each one's part once, and a step costs only the second layer's product.
#include "learn/nets/layers.h"

#include <string.h>

enum {
    STEPS = 1000,
    EMBEDDING = OST_FEATURES - OST_CONDITION_FEATURES,
    FIRST_WIDTH = 256,
    SECOND_WIDTH = 128
};

typedef struct diffusion {
    double beta[STEPS], kept[STEPS]; // `kept` is the paper's ᾱ
    ost_dense label, time;           // the second reads the time step as a row of zeros with a single 1
    ost_matrix condition_parts, label_part, time_parts, noise;
    float *staging; // on the host: [row_capacity][STEPS]
} diffusion;

static void make(ost_net *net) {
    diffusion *self = net->head_state = OST_NEW(&net->arena, diffusion, 1);
    if (!self) {
        return;
    }
    for (int t = 0; t < STEPS; t++) {
        self->beta[t] =
            net->design.beta_first + (net->design.beta_last - net->design.beta_first) * t / (STEPS - 1);
        self->kept[t] = (t ? self->kept[t - 1] : 1) * (1 - self->beta[t]);
    }
    const int rows = net->row_capacity;
    const ost_signal embedding = ost_signal_from(net->features, OST_CONDITION_FEATURES);
    self->noise = ost_matrix_make(net, rows, STEPS);
    self->label = ost_dense_make(
        net, "label", (ost_dense){1, EMBEDDING, {.value = ost_matrix_make(net, rows, 1)}, .out = embedding});
    self->time = ost_dense_make(
        net, "time",
        (ost_dense){STEPS, EMBEDDING, {.value = self->noise}, embedding, .lacks_bias = true, .adds = true});
    self->condition_parts = ost_matrix_make(net, rows, FIRST_WIDTH);
    self->label_part = ost_matrix_make(net, 1, FIRST_WIDTH);
    self->time_parts = ost_matrix_make(net, STEPS, FIRST_WIDTH);
    self->staging = OST_NEW(&net->arena, float, (size_t)rows *STEPS);
    ost_layers_make(net, net->features, OST_FEATURES, (const int[]){FIRST_WIDTH, SECOND_WIDTH, 0});
}

// The embedding starts as DDPM's sinusoids, so that what one time step learns serves its neighbours.
static void initialise(ost_net *net) {
    float *table = ost_net_weight(net, ((const diffusion *)net->head_state)->time.weight).at;
    for (int e = 0; e < EMBEDDING; e++) {
        const double frequency = pow(1e4, -(double)(e - e % 2) / EMBEDDING);
        for (int t = 0; t < STEPS; t++) {
            table[e * STEPS + t] = (float)(e % 2 ? cos(t * frequency) : sin(t * frequency));
        }
    }
}

static void set_targets(ost_net *net, int rows, ost_random *random, float *targets) {
    const diffusion *self = net->head_state;
    float *noisy = net->staging;
    memset(self->staging, 0, (size_t)rows * STEPS * sizeof(float));
    for (int r = 0; r < rows; r++) {
        const int t = (int)(ost_random_bits(random) % STEPS);
        const double noise = ost_random_normal(random, 0, 1);
        self->staging[r * STEPS + t] = 1;
        noisy[r] = (float)(sqrt(self->kept[t]) * targets[r] + sqrt(1 - self->kept[t]) * noise);
        targets[r] = (float)noise;
    }
    net->backend->copy(net->backend, self->time.in.value.at, self->staging, (size_t)rows * STEPS);
    net->backend->copy(net->backend, self->label.in.value.at, noisy, rows);
}

static void forward(ost_net *net, int rows) {
    const diffusion *self = net->head_state;
    ost_dense_forward(net, &self->label, rows);
    ost_dense_forward(net, &self->time, rows);
}

static void backward(ost_net *net, int rows) {
    const diffusion *self = net->head_state;
    ost_dense_backward(net, &self->label, rows);
    ost_dense_backward(net, &self->time, rows);
}

// The biases go with the condition, as the layer's value for a label of 0 and no time step.
static void split_first_layer(ost_net *net, int rows) {
    const diffusion *self = net->head_state;
    ost_dense first = net->layers[0];
    first.has_relu = false;
    first.out.value = self->condition_parts;
    net->backend->copy(net->backend, self->label.in.value.at, memset(self->staging, 0, rows * sizeof(float)),
                       rows);
    ost_dense_forward(net, &self->label, rows);
    ost_dense_forward(net, &first, rows);
    const ost_matrix of_embedding =
        ost_matrix_from(ost_net_weight(net, first.weight), 0, OST_CONDITION_FEATURES);
    OST_MULTIPLY(net, 1, FIRST_WIDTH, EMBEDDING, ost_net_weight(net, self->label.weight), of_embedding,
                 self->label_part, .flips_a = true, .flips_b = true);
    OST_MULTIPLY(net, STEPS, FIRST_WIDTH, EMBEDDING, ost_net_weight(net, self->time.weight), of_embedding,
                 self->time_parts, .flips_a = true, .flips_b = true);
}

// [time step][row]. Step 0 adds no noise, so its place holds where the chain starts.
static void draw_noise(ost_net *net, int rows, const int *points) {
    const diffusion *self = net->head_state;
#pragma omp parallel for num_threads(ost_run_threads(net->run))
    for (int r = 0; r < rows; r++) {
        ost_random random = {(uint64_t)points[r]};
        for (int t = 0; t < STEPS; t++) {
            self->staging[t * rows + r] = (float)ost_random_normal(&random, 0, 1);
        }
    }
    net->backend->copy(net->backend, self->noise.at, self->staging, (size_t)rows * STEPS);
    net->backend->copy(net->backend, net->layers[2].out.value.at, self->staging, rows);
}

static void predict(ost_net *net, int rows, const int *points) {
    const diffusion *self = net->head_state;
    const ost_dense *second = &net->layers[1], *last = &net->layers[2];
    ost_dense unbiased = *second;
    unbiased.lacks_bias = true;
    split_first_layer(net, rows);
    draw_noise(net, rows, points);
    for (int t = STEPS - 1; t >= 0; t--) {
        const double beta = self->beta[t], growth = 1 / sqrt(1 - beta);
        const double sigma = t ? sqrt(beta * (1 - self->kept[t - 1]) / (1 - self->kept[t])) : 0;
        OST_APPLY(net, chain_start, rows, FIRST_WIDTH,
                  .m = {second->in.value, self->condition_parts, last->out.value, self->label_part,
                        ost_matrix_from(self->time_parts, t, 0)});
        ost_dense_forward(net, &unbiased, rows);
        OST_APPLY(net, chain_step, rows, 1, .length = SECOND_WIDTH,
                  .m = {second->out.value,
                        ost_net_weight(net, second->bias),
                        ost_net_weight(net, last->weight),
                        ost_net_weight(net, last->bias),
                        last->out.value,
                        {self->noise.at + t * rows, 1}},
                  .factor = {(float)growth, (float)(-growth * beta / sqrt(1 - self->kept[t])), (float)sigma});
    }
}

const ost_head ost_diffusion_head = {1, make, initialise, forward, backward, set_targets, predict};
