"""Outputs, gradients, ten steps of AdamW and predictions of all six networks, against PyTorch.

OSTIUM_DEVICE=cuda tests the GPU's back end. OSTIUM_PARITY_BATCH=10 uses the networks' full widths and that
many patches, in place of the narrow networks and few patches that keep this quick.
"""

import math
import os
import subprocess

import numpy as np
import pytest
import tensor_files
import torch
from torch_networks import STEPS, WIDTHS, WINDOW, Network

DEVICE, FULL_BATCH = os.environ.get("OSTIUM_DEVICE", "cpu"), int(os.environ.get("OSTIUM_PARITY_BATCH", 0))
NAMES = [f"{encoder}-{head}" for encoder in WIDTHS for head in ("mlp", "bilstm", "icd")]
RATE, DECAY, DELTA = (
    1e-5,
    0.5,
    0.7,
)  # the decay is large enough to show, and errors fall on both sides of delta
NOTES = {
    **{"ostium": "model", "format_version": 1, "hu_low": -200, "hu_high": 1000, "position_scale_mm": 50},
    **{"ratio_mean": 0.9, "ratio_deviation": 0.05, "beta_first": 1e-4, "beta_last": 0.02},
    **{f"voxel_{axis}_mm": 0 for axis in "xyz"},
}

torch.set_num_threads(1)


def random_bits(seed, count):
    """SplitMix64."""
    bits = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


def normal(pairs):
    radius, turn = ((pairs >> np.uint64(11)) * 2.0**-53).T
    return torch.tensor(np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * math.pi * turn)).float()


class Trial:
    def __init__(self, name, folder, width=8, count=None):
        torch.manual_seed(NAMES.index(name))
        self.width = WIDTHS[name.split("-")[0]] if FULL_BATCH else width
        self.net = Network(name, self.width)
        for key, value in self.net.state_dict().items():
            # Some gains are negative, which turns a pooling's maximum into a minimum. Those that end a
            # residual branch are small, or the rounding in any two programs would grow with each block.
            if key.endswith("norm.weight"):
                value.uniform_(0.5, 1.5).mul_(0.2 if "widen" in key else 1)[::5].neg_()
            elif key.endswith(("norm.bias", "running_mean")):
                value.uniform_(-0.3, 0.3)
        self.count = FULL_BATCH or count or (WINDOW if "bilstm" in name else 3 if "cnn" in name else 8)
        random = np.random.default_rng(1)
        levels = random.uniform(-100, 700, (self.count, 1, 1, 1))
        patches = (levels + random.normal(0, 250, (self.count, 28, 28, 28))).astype("<i2")
        positions, ratios = random.normal(0, 30, (self.count, 3)), random.normal(0.9, 0.05, self.count)
        self.patches = torch.tensor((patches.clip(-200, 1000)[:, None] - 400) / 600).float()
        self.positions = torch.tensor((positions - positions[0]) / 50).float()
        self.labels = torch.tensor((ratios - 0.9) / 0.05).float()
        self.start = self.weights()
        self.files = [
            tensor_files.write(folder / "model", self.start, {**NOTES, "network": name, "width": self.width}),
            tensor_files.write(
                folder / "batch", {"patches": patches, "positions_mm": positions, "ratios": ratios}
            ),
            folder / "result",
        ]

    def weights(self):
        return self.net.stored(self.net.state_dict().items())

    def run_ostium(self, build, steps, threads=1):
        if not (build / "libostium_nets.so").exists():
            pytest.skip("oneDNN is not installed")
        arguments = [build / "tests/probe_nets", DEVICE, threads, steps, RATE, DECAY, DELTA, *self.files]
        subprocess.run(list(map(str, arguments)), check=True, timeout=600)
        return tensor_files.read(self.files[-1])[0]

    def trained(self):
        return [(key, value) for key, value in self.net.named_parameters() if value.requires_grad]

    def first_misfits(self, ours):
        """Takes the first step's gradients, and compares them and its outputs."""
        outputs, loss = self.outputs_and_loss(0)
        loss.backward()
        gradients = self.net.stored((f"gradient.{key}", value.grad) for key, value in self.trained())
        assert set(gradients) == {key for key in ours if key.startswith("gradient.")}
        return loss.item(), {
            "outputs": misfit(ours["outputs"][0], outputs.detach().numpy()),
            "gradients": np.max([misfit(ours[key], value) for key, value in gradients.items()]),
        }

    def outputs_and_loss(self, step):
        features, targets, extras = self.net.features(self.patches, self.positions), self.labels, ()
        if self.net.kind == "icd":
            bits = random_bits(step + 1, 3 * self.count).reshape(-1, 3)
            times, targets = torch.tensor((bits[:, 0] % STEPS).astype(int)), normal(bits[:, 1:])
            extras = self.net.noisy_labels(self.labels, times, targets), times
        outputs = self.net.regress(features, *extras)
        return outputs, torch.nn.functional.huber_loss(outputs, targets, delta=DELTA)

    @torch.no_grad()
    def ratios(self):
        features, points = self.net.eval().features(self.patches, self.positions), range(self.count)
        if self.net.kind == "icd":
            noise = torch.stack([normal(random_bits(p, 2 * STEPS).reshape(-1, 2)) for p in points], 1)
            labels = self.net.reverse_chain(features, noise)
        elif self.net.kind == "bilstm":
            rows = [
                p + 4 * min(max(t - 5, -(p // 4)), (points[-1] - p) // 4)
                for t in range(WINDOW)
                for p in points
            ]
            labels = self.net.regress(features[rows]).view(WINDOW, -1)[5]
        else:
            labels = self.net.regress(features)
        return 0.9 + 0.05 * labels.double().numpy()


def misfit(found, expected):
    return float(np.linalg.norm(found - expected) / (np.linalg.norm(expected) + 1e-20))


def compare(name, **misfits):
    print(name, " ".join(f"{key} {value:.1e}" for key, value in misfits.items()))
    assert not {key: value for key, value in misfits.items() if not value < LIMITS[key]}


# Relative, in the 2-norm; for gradients and running statistics, of the worst tensor. Where rounding tips a
# ReLU or a pooling the other way, that value's whole gradient differs, and AdamW then magnifies small
# gradients. PyTorch parts as far from itself when its input is disturbed by 1e-5.
LIMITS = {"outputs": 1e-4, "gradients": 5e-2, "losses": 1e-3, "changes": 5e-2, "statistics": 1e-3}
LIMITS |= {"predictions": 1e-3}
if FULL_BATCH:  # three times what PyTorch's own two memory layouts differ by, for ResNet50 and 10 patches
    LIMITS |= {"losses": 2e-3, "changes": 0.15, "statistics": 1.1e-2, "predictions": 7e-3}


@pytest.mark.parametrize("name", NAMES)
def test_training_agrees(build, tmp_path, name):
    trial = Trial(name, tmp_path)
    ours = trial.run_ostium(build, steps=10)
    adamw = torch.optim.AdamW([value for _, value in trial.trained()], RATE, weight_decay=DECAY)
    first_loss, first_misfits = trial.first_misfits(ours)
    losses = [first_loss]
    adamw.step()
    for step in range(1, 10):
        adamw.zero_grad()
        _, loss = trial.outputs_and_loss(step)
        loss.backward()
        adamw.step()
        losses.append(loss.item())
    ends = trial.weights()
    statistics = [key for key in ends if "running" in key]
    changes = [
        np.concatenate([(side[key] - trial.start[key]).ravel() for key in ends if key not in statistics])
        for side in (ours, ends)
    ]
    compare(
        name,
        **first_misfits,
        losses=misfit(ours["losses"], np.array(losses)),
        changes=misfit(*changes),
        statistics=np.max([misfit(ours[key], ends[key]) for key in statistics]),
        predictions=misfit(ours["ratios"] - 0.9, trial.ratios() - 0.9),
    )


@pytest.mark.parametrize(("name", "width", "count"), [("cnn-mlp", 8, 19), ("resnet50-mlp", 16, 13)])
def test_a_batch_that_is_shared_out_agrees_on_any_number_of_threads(build, tmp_path, name, width, count):
    trial = Trial(name, tmp_path, width, count)
    alone, together = (trial.run_ostium(build, 1, threads) for threads in (1, 3))
    assert all(np.array_equal(alone[key], together[key]) for key in alone)
    compare(name, **trial.first_misfits(alone)[1])
