"""What a numerical result depends on, apart from its inputs."""

import os
import platform
import shutil
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

_TENSORFLOW_THREADS = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


def processor() -> str:
    """The processor's model name, as well as the platform tells it."""
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


@cache
def device() -> str:
    """The GPU that TensorFlow will use, or else the processor."""
    if shutil.which("nvidia-smi"):  # asking TensorFlow takes seconds, so only where it may say yes
        import tensorflow as tf

        for gpu in tf.config.list_physical_devices("GPU"):
            return str(tf.config.experimental.get_device_details(gpu).get("device_name", "GPU"))
    return processor()


def environment() -> dict[str, str]:
    """The part of every cache key that describes where the result is computed."""
    packages = ("tensorflow", "keras", "numpy", "scipy", "scikit-learn")
    return {"device": device(), **{name: version(name) for name in packages}}


def pin_tensorflow() -> None:
    """Give TensorFlow one thread, and let workers share a GPU. Works until its first operation."""
    os.environ.update(dict.fromkeys(_TENSORFLOW_THREADS, "1"))
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")


def can_pin_tensorflow() -> bool:
    """Whether this process is sure to run TensorFlow on one thread after the call above.

    Where TensorFlow is imported but still idle, finding out sets it to one thread.
    """
    if "tensorflow" not in sys.modules:
        return True
    threading = sys.modules["tensorflow"].config.threading
    if all(os.environ.get(name) == "1" for name in _TENSORFLOW_THREADS):
        return threading.get_intra_op_parallelism_threads() in (0, 1)
    try:
        threading.set_intra_op_parallelism_threads(1)
    except RuntimeError:  # it has run an operation already
        return False
    return True
