"""The six networks in PyTorch's own layers, as an oracle and a speed baseline."""

import torch
from torch import nn
from torch.nn import functional

WINDOW, STEPS = 10, 1000
WIDTHS = {"cnn": 16, "resnet50": 64}

# From the ends of PyTorch's names to those of a model file's.
ROLES = {
    "convolution.weight": "filter",
    "norm.weight": "scale",
    "norm.bias": "shift",
    "norm.running_mean": "running_mean",
    "norm.running_var": "running_variance",
    "weight_ih_l0": "downstream.weight",
    "weight_hh_l0": "downstream.recurrence",
    "bias_ih_l0": "downstream.bias",
    "weight_ih_l0_reverse": "upstream.weight",
    "weight_hh_l0_reverse": "upstream.recurrence",
    "bias_ih_l0_reverse": "upstream.bias",
}


class Unit(nn.Module):
    def __init__(self, inputs, outputs, kernel, stride=1, has_relu=True, pool=0):
        super().__init__()
        self.convolution = nn.Conv3d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
        self.norm, self.has_relu, self.pool = nn.BatchNorm3d(outputs), has_relu, pool

    def forward(self, maps):
        maps = self.norm(self.convolution(maps))
        maps = maps.relu_() if self.has_relu else maps
        return functional.max_pool3d(maps, self.pool, 2, (self.pool - 1) // 2) if self.pool else maps


class Block(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.narrow, self.middle = Unit(inputs, width, 1), Unit(width, width, 3, stride)
        self.widen = Unit(width, 4 * width, 1, has_relu=False)
        self.skip = nn.Identity() if inputs == 4 * width else Unit(inputs, 4 * width, 1, stride, False)

    def forward(self, maps):
        return (self.widen(self.middle(self.narrow(maps))) + self.skip(maps)).relu_()


def make_encoder(name, width):
    """The layers, and how many values they end with."""
    if name == "cnn":
        channels = [1, width, 2 * width, 4 * width]
        return nn.Sequential(*(Unit(*channels[i : i + 2], 3, pool=2) for i in range(3))), 27 * channels[-1]
    encoder, stages, inputs = nn.Sequential(), nn.Sequential(), width
    encoder.add_module("stem", Unit(1, width, 7, 2, pool=3))
    encoder.add_module("stages", stages)
    for stage, count in enumerate([3, 4, 6, 3]):
        narrow = width << stage
        first = Block(inputs, narrow, 2 if stage else 1)
        inputs = 4 * narrow
        stages.append(nn.Sequential(first, *(Block(inputs, narrow, 1) for _ in range(count - 1))))
    return encoder, inputs


class Network(nn.Module):
    def __init__(self, name, width=None):
        super().__init__()
        encoder, self.kind = name.split("-")
        self.encoder, size = make_encoder(encoder, width or WIDTHS[encoder])
        self.projection, self.position = nn.Linear(size, 128), nn.Linear(3, 32)
        sizes = {"mlp": [160, 128, 1], "bilstm": [128, 64, 1], "icd": [288, 256, 128, 1]}[self.kind]
        self.head = nn.ModuleList(nn.Linear(*sizes[i : i + 2]) for i in range(len(sizes) - 1))
        if self.kind == "bilstm":
            self.lstm, self.attention = nn.LSTM(160, 64, bidirectional=True), nn.Linear(128, 1, bias=False)
            for second_bias in self.lstm.bias_hh_l0, self.lstm.bias_hh_l0_reverse:
                second_bias.requires_grad_(False).zero_()
        if self.kind == "icd":
            self.label, self.time = nn.Linear(1, 128), nn.Embedding(STEPS, 128)
        self.beta = torch.linspace(1e-4, 0.02, STEPS, dtype=torch.float64)
        self.kept = (1 - self.beta).cumprod(0)

    def features(self, patches, positions):
        image = self.projection(self.encoder(patches).permute(0, 2, 3, 4, 1).flatten(1))
        place = self.position(positions)
        return torch.cat([image, place if self.kind == "icd" else place.relu()], 1)

    def regress(self, features, noisy=None, times=None):
        if self.kind == "bilstm":
            states, _ = self.lstm(features.view(WINDOW, -1, 160))
            features = (states + (self.attention(states).softmax(0) * states).sum(0)).flatten(0, 1)
        if self.kind == "icd":
            features = torch.cat([features, self.label(noisy[:, None]) + self.time(times)], 1)
        for layer in self.head[:-1]:
            features = layer(features).relu_()
        return self.head[-1](features)[:, 0]

    def noisy_labels(self, labels, times, noise):
        kept = self.kept.to(labels.device)[times]
        return (kept.sqrt() * labels + (1 - kept).sqrt() * noise).to(labels.dtype)

    def reverse_chain(self, features, noise):
        """The paper's Algorithm 1, from noise[0], adding noise[t] at step t."""
        beta, kept, value = self.beta.tolist(), self.kept.tolist(), noise[0]
        times = torch.arange(STEPS, device=noise.device)
        for t in range(STEPS - 1, -1, -1):
            seen = self.regress(features, value, times[t : t + 1])
            value = (value - beta[t] / (1 - kept[t]) ** 0.5 * seen) / (1 - beta[t]) ** 0.5
            if t > 0:
                value = value + (beta[t] * (1 - kept[t - 1]) / (1 - kept[t])) ** 0.5 * noise[t]
        return value

    def stored(self, tensors):
        """Copies of named tensors, under the names and in the layouts of a model file."""
        arrays = {}
        for name, tensor in tensors:
            if "num_batches" not in name and "bias_hh" not in name:
                end = next((end for end in ROLES if name.endswith(end)), "")
                tensor = tensor.permute(0, 2, 3, 4, 1) if tensor.dim() == 5 else tensor
                tensor = tensor.T if name.endswith("time.weight") else tensor
                arrays[name.removesuffix(end) + ROLES.get(end, "")] = tensor.detach().float().numpy().copy()
        return arrays
