"""The diffusion networks' speed against PyTorch's on the same shapes, both in single precision.

Usage: net_speed.py BUILD cpu|cuda cnn|resnet50 step|tree MODE...
A step trains on 100 patches; a tree has 1000 points and 1000 reverse steps. Each MODE is one of:
  ostium    bench_net_speed
  eager     PyTorch's defaults
  tuned     channels last and fused AdamW; to predict, batches of 100 with the normalisation folded in
  compiled  tuned, through torch.compile
"""

import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests/learn"))
networks = importlib.import_module("torch_networks")
torch = networks.torch

BATCH, POINTS = 100, 1000
Job = Callable[[], None]


def training_step(net: Any, patches: Any, positions: Any, mode: str) -> Job:
    adamw = torch.optim.AdamW(net.parameters(), 1e-5, weight_decay=1e-3, fused=mode != "eager")
    features = torch.compile(net.features) if mode == "compiled" else net.features
    labels = torch.randn(BATCH)

    def step() -> None:
        times, noise = torch.randint(networks.STEPS, (BATCH,)), torch.randn(BATCH)
        adamw.zero_grad()
        seen = net.regress(
            features(patches[:BATCH], positions[:BATCH]), net.noisy_labels(labels, times, noise), times
        )
        torch.nn.functional.huber_loss(seen, noise).backward()
        adamw.step()

    return step


def tree_prediction(net: Any, patches: Any, positions: Any, mode: str, layout: Any) -> Job:
    net.eval().requires_grad_(False)
    if mode != "eager":
        for unit in [module for module in net.modules() if isinstance(module, networks.Unit)]:
            unit.convolution = torch.nn.utils.fuse_conv_bn_eval(unit.convolution, unit.norm).to(
                memory_format=layout
            )
            unit.norm = torch.nn.Identity()
    if mode == "compiled":
        importlib.import_module("torch._inductor.config").freezing = True  # type: ignore
        net.features, net.regress = torch.compile(net.features), torch.compile(net.regress)
    size = POINTS if mode == "eager" else BATCH

    def tree() -> None:
        parts = zip(patches.split(size), positions.split(size), strict=True)
        net.reverse_chain(
            torch.cat([net.features(*part) for part in parts]), torch.randn(networks.STEPS, POINTS)
        )

    torch.set_grad_enabled(False)
    net.features(patches[:BATCH], positions[:BATCH])
    net.regress(torch.randn(POINTS, 160), torch.randn(POINTS), torch.zeros(1, dtype=torch.long))
    return tree


def time_pytorch(device: str, encoder: str, job: str, mode: str, runs: int) -> str:
    layout = torch.contiguous_format if mode == "eager" else torch.channels_last_3d
    net = networks.Network(f"{encoder}-icd").to(memory_format=layout)
    patches, positions = torch.randn(POINTS, 1, 28, 28, 28).to(memory_format=layout), torch.randn(POINTS, 3)
    if job == "step":
        work = training_step(net, patches, positions, mode)
        work()
    else:
        work = tree_prediction(net, patches, positions, mode, layout)
    times = []
    for _ in range(runs):
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start, time.process_time() - cpu_start))
    wall, cpu = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    return f"{job} {wall:.2f} ms, {cpu:.0f} ms of CPU"


def main(build: str, device: str, encoder: str, job: str, *modes: str) -> None:
    torch.set_default_device(device)
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
    runs = 20 if device == "cuda" else 3 if (encoder, job) == ("cnn", "step") else 1
    for mode in modes:
        if mode == "ostium":
            counts = (runs, 0) if job == "step" else (0, runs)
            command = [f"{build}/bench/bench_net_speed", device, torch.get_num_threads(), encoder, *counts]
            result = subprocess.check_output(list(map(str, command)), text=True).strip()
        else:
            result = time_pytorch(device, encoder, job, mode, runs)
        print(f"{encoder:8} {mode:8} {result}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    main(*sys.argv[1:])
