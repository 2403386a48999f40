"""Pre-trained models: versioned arrays that ship in a kind's `shipped` folder, each beside its card."""

import hashlib
from functools import cache
from importlib.resources import files

import numpy as np

FORMAT_VERSION = 1


@cache
def load_shipped(kind: str, name: str) -> dict[str, np.ndarray]:
    """The arrays, read-only because every asset of the kind shares them."""
    resource = files(f"thermowatch.{kind}") / "shipped" / f"{name}.npz"
    with resource.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
        arrays = {key: stored[key] for key in stored.files}
    if (version := int(arrays.pop("format_version"))) != FORMAT_VERSION:
        raise ValueError(f"the {kind} model {name} has format {version}, and this release reads {FORMAT_VERSION}")
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


@cache
def shipped_digest(kind: str, name: str) -> str:
    """Tells one build of a shipped model from another."""
    arrays = sorted(load_shipped(kind, name).items())
    return hashlib.sha256(b"".join(array.tobytes() for _, array in arrays)).hexdigest()[:16]
