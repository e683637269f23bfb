"""Safetensors files as NumPy arrays. Debian 12 lacks the format's own package."""

import json

import numpy as np

TYPES = {"F32": "<f4", "F64": "<f8", "I16": "<i2", "F16": "<f2"}


def read(path):
    """The tensors, and the notes."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    notes = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        first, end = (start + offset for offset in entry["data_offsets"])
        tensors[name] = np.frombuffer(memoryview(data)[first:end], TYPES[entry["dtype"]]).reshape(
            entry["shape"]
        )
    return tensors, notes


def write(path, tensors, notes=None):
    header, offset = {"__metadata__": {key: str(value) for key, value in (notes or {}).items()}}, 0
    for name, array in tensors.items():
        (kind,) = (kind for kind, code in TYPES.items() if array.dtype == code)
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": [offset, offset + array.nbytes]}
        offset += array.nbytes
    text = json.dumps(header).encode()
    path.write_bytes(
        b"".join([len(text).to_bytes(8, "little"), text, *(a.tobytes() for a in tensors.values())])
    )
    return path
