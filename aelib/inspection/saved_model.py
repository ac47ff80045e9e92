"""Load a ``.keras`` file without running code from it."""

import json
import os
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras

from aelib.data.readers import limits
from aelib.data.readers.wording import listed, quoted, reading
from aelib.errors import InputError

# Keras's own classes that hold or fetch foreign code.
_CARRY_CODE = frozenset(
    {"Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
)
# Older tutorials write activation=tf.nn.relu. Keras's functions of these names are the same.
_TENSORFLOW_ACTIVATIONS = ("relu", "sigmoid", "tanh", "elu", "selu", "softplus")
_LARGEST_CONFIG = 64 * 2**20


def load_saved_model(path: str | os.PathLike[str]) -> keras.Model:
    """A Sequential or Functional model of built-in layers, loaded in Keras's safe mode.

    The architecture is read as JSON first, and a file that names any other code is refused before
    Keras sees it. The loss and the optimizer are not loaded, so they may be custom ones.
    """
    path = Path(path).expanduser()
    with reading(path):
        if foreign := sorted(set(_foreign_code(_architecture(path)))):
            raise InputError(
                f"it needs code from outside Keras ({listed(map(quoted, foreign))}), which is "
                "never run from a file; load the model in Python and pass it to "
                "aelib.evaluate_autoencoder."
            )
    stand_ins = {name: keras.activations.get(name) for name in _TENSORFLOW_ACTIVATIONS}
    cannot_rebuild = (
        f"Keras {keras.__version__} cannot rebuild it in safe mode, so it is damaged or from "
        "another version; if you can load it in Python, pass it to aelib.evaluate_autoencoder."
    )
    with reading(path, cannot_rebuild), warnings.catch_warnings(action="ignore"):
        # An absolute path, as Keras would take one that starts like a URL for a URL.
        model = keras.saving.load_model(path.absolute(), stand_ins, compile=False, safe_mode=True)
        if not isinstance(model, keras.Model):
            raise InputError(f"it holds a single {type(model).__name__} layer, not a model.")
    return model


def _architecture(path: Path) -> Any:
    if path.stat() and (not path.is_file() or path.suffix != ".keras"):
        raise InputError(
            "only a file whose name ends in .keras can be loaded safely; "
            "save the model with model.save('name.keras')."
        )
    with path.open("rb") as file:
        if file.read(4) == b"\x89HDF":
            raise InputError(
                "it is an HDF5 file, as older versions of Keras wrote under any name; if you trust "
                "it, rename it to end in .h5, load that in Python, and save it again as .keras."
            )
    if not zipfile.is_zipfile(path):
        raise InputError("it is empty, cut off, or not in the .keras format.")
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        limits.check_bytes(sum(sizes.values()))
        if "model.weights.h5" not in sizes or not 0 < sizes.get("config.json", 0) < _LARGEST_CONFIG:
            raise InputError(
                "it does not hold an architecture and weights as model.save writes them."
            )
        try:
            return json.loads(archive.read("config.json"))
        except (ValueError, RuntimeError):
            raise InputError("its description of the architecture is damaged.") from None


def _foreign_code(architecture: Any) -> Iterator[str]:
    """The names of classes and functions in a serialized model that Keras does not define."""
    pending = [architecture]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            name, module = str(node.get("class_name")), str(node.get("module", "keras"))
            if module.startswith("tensorflow.") and node.get("config") in _TENSORFLOW_ACTIVATIONS:
                continue
            if name in _CARRY_CODE:
                yield "Lambda" if name == "__lambda__" else name
            elif "class_name" in node and module.partition(".")[0] != "keras":
                yield str(node.get("config")) if name == "function" else name
            else:
                pending += [value for key, value in node.items() if key != "compile_config"]
