"""Made-up cohorts, and the commands that read them."""

import csv
import json

import numpy as np

COLUMNS = ("--predicted", "predicted", "--measured", "measured")


def write(path, **columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def pairs(seed, count, decimals=2, noise=0.05):
    """Predicted and measured FFR."""
    random = np.random.default_rng(seed)
    measured = np.clip(random.normal(0.82, 0.09, count), 0.4, 1)
    predicted = np.clip(measured + random.normal(0.01, noise, count), 0.3, 1.05)
    return predicted.round(decimals), measured.round(decimals)


def evaluate(ostium, *arguments):
    return json.loads((ostium.make("evaluate", *arguments) / "evaluation.json").read_text())


def refine(ostium, *arguments):
    """With a short search, unless the arguments say otherwise."""
    folder = ostium.make("refine", "--trials", 2, "--repeats", 1, "--folds", 3, "--threads", 1, *arguments)
    return {"folder": folder, **json.loads((folder / "refinement.json").read_text())}


def codes(result):
    return {warning["code"] for warning in result["warnings"]}
