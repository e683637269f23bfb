#include "learn/nets/layers.h"

int ost_net_declare(ost_net *net, const char *layer, const char *role, ost_shape shape, ost_range start,
                    bool is_trained) {
    OST_APPEND(&net->arena, net->starts, net->start_count, start);
    return ost_weights_declare(&net->arena, &net->weights,
                               ost_arena_format(&net->arena, "%s.%s", layer, role), shape, is_trained);
}

ost_matrix ost_matrix_make(ost_net *net, int rows, int columns) {
    return (ost_matrix){net->backend->allocate(net->backend, (size_t)rows * columns, false), columns};
}

ost_signal ost_signal_make(ost_net *net, int columns) {
    return (ost_signal){ost_matrix_make(net, net->row_capacity, columns),
                        net->trains ? ost_matrix_make(net, net->patch_capacity, columns) : (ost_matrix){0}};
}

ost_matrix ost_net_weight(const ost_net *net, int tensor) {
    const ost_tensor *weight = &net->weights.tensors[tensor].tensor;
    return (ost_matrix){weight->data, weight->shape[weight->rank - 1]};
}

ost_matrix ost_net_weight_gradient(const ost_net *net, int tensor) {
    return (ost_matrix){ost_gradients_at(&net->weights, tensor), ost_net_weight(net, tensor).pitch};
}

ost_dense ost_dense_make(ost_net *net, const char *name, ost_dense layer) {
    const ost_range start = ost_start_for(layer.inputs);
    layer.weight =
        ost_net_declare(net, name, "weight", (ost_shape){{layer.outputs, layer.inputs}}, start, true);
    layer.bias =
        layer.lacks_bias ? -1 : ost_net_declare(net, name, "bias", (ost_shape){{layer.outputs}}, start, true);
    layer.out = layer.out.value.at ? layer.out : ost_signal_make(net, layer.outputs);
    return layer;
}

void ost_dense_forward(ost_net *net, const ost_dense *layer, int rows) {
    OST_MULTIPLY(net, rows, layer->outputs, layer->inputs, layer->in.value,
                 ost_net_weight(net, layer->weight), layer->out.value, .flips_b = true, .adds = layer->adds);
    if (!layer->lacks_bias) {
        OST_APPLY(net, add_bias, rows, layer->outputs,
                  .m = {layer->out.value, ost_net_weight(net, layer->bias)},
                  .factor = {layer->has_relu ? 0 : -INFINITY});
    }
}

void ost_dense_backward(ost_net *net, const ost_dense *layer, int rows) {
    if (!layer->lacks_bias) {
        OST_APPLY(net, bias_gradient, 1, layer->outputs, .length = rows,
                  .m = {layer->out.value, layer->out.gradient, ost_net_weight_gradient(net, layer->bias)},
                  .factor = {layer->has_relu ? 0 : -INFINITY});
    }
    OST_MULTIPLY(net, layer->outputs, layer->inputs, rows, layer->out.gradient, layer->in.value,
                 ost_net_weight_gradient(net, layer->weight), .flips_a = true);
    if (layer->in.gradient.at) {
        OST_MULTIPLY(net, rows, layer->inputs, layer->outputs, layer->out.gradient,
                     ost_net_weight(net, layer->weight), layer->in.gradient, .adds = layer->adds_back);
    }
}

void ost_layers_make(ost_net *net, ost_signal in, int inputs, const int *widths) {
    static const char *const names[] = {"head.0", "head.1", "head.2"};
    for (bool is_hidden = true; is_hidden; widths++) {
        is_hidden = *widths > 0;
        const ost_dense layer =
            ost_dense_make(net, names[net->layer_count],
                           (ost_dense){inputs, is_hidden ? *widths : 1, in, .has_relu = is_hidden});
        net->layers[net->layer_count++] = layer;
        in = layer.out;
        inputs = layer.outputs;
    }
}

static void make_mlp(ost_net *net) {
    ost_layers_make(net, net->features, OST_CONDITION_FEATURES, (const int[]){128, 0});
}

const ost_head ost_mlp_head = {.span = 1, .make = make_mlp};
