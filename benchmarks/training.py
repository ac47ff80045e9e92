"""A sweep of MNIST networks, beside stock ``model.fit`` and the matrix-multiply rate.

Both methods get the same networks, initial weights, batch size and schedule, and all the cores.
The clock starts once TensorFlow is imported, and includes tracing. A shared processor's speed
drifts, so the two take turns over several rounds.
"""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor
from measuring import in_fresh_process, save

from aelib import load_dataset
from aelib.experiments.networks import Fit, train_networks
from aelib.jobs.sweep import sweep
from aelib.models.recipe import WARMUP_STEPS, Recipe
from aelib.theory.network import Network

RECIPE = Recipe()
CORES = cpu_count(only_physical_cores=True)


def operations_per_image(widths: tuple[int, ...]) -> int:
    """Three products per layer, but the first passes no gradient back."""
    return 6 * sum(a * b for a, b in pairwise(widths)) - 2 * widths[0] * widths[1]


def one_core_rate(core: int, size: int = 2048) -> dict[str, np.ndarray]:
    """Float32 GFLOP/s with all cores busy: the best timing, and the faster library's mean."""
    import tensorflow as tf

    import aelib.models.training  # noqa: F401  (so that the sweep finds its workers started)

    tensor, rates = tf.random.normal((size, size)), []
    for matrix in (tensor, tensor.numpy()):
        for _ in range(5):
            start = time.perf_counter()
            for _ in range(5):
                matrix @ matrix
            rates.append(5 * 2 * size**3 / (time.perf_counter() - start) / 1e9)
    by_library = np.reshape(rates, (2, -1))
    return {"best": np.array(by_library.max()), "mean": np.array(by_library.mean(axis=1).max())}


def stock_fit(x: np.ndarray, seed: int) -> Network:
    import keras

    from aelib.models.autoencoder import network_of, to_keras
    from aelib.models.training import initial_weights

    start = initial_weights(RECIPE.widths(x.shape[1]), np.random.default_rng(seed))
    model = to_keras(Network(tuple(start), RECIPE.activations, code_layer=2))
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0,
        RECIPE.total_steps(len(x)) - WARMUP_STEPS,
        warmup_target=RECIPE.learning_rate,
        warmup_steps=WARMUP_STEPS,
    )
    keras.utils.set_random_seed(seed)
    model.compile(keras.optimizers.Adam(schedule), "binary_crossentropy")
    model.fit(x, x, batch_size=RECIPE.batch_size, epochs=RECIPE.epochs, verbose=0)
    return network_of(model)


def cross_entropy(network: Network, x: np.ndarray) -> float:
    x_hat = np.clip(network.reconstruct(x), 1e-7, 1 - 1e-7)
    return float(-(x * np.log(x_hat) + (1 - x) * np.log1p(-x_hat)).mean())


def measure(method: str, seeds: range) -> dict[str, Any]:
    x, row = load_dataset("mnist").x_train, {}
    if method == "aelib":
        rates = sweep(one_core_rate, [{"core": core} for core in range(CORES)])
        row["matmul_gflops"] = sum(float(rate["best"]) for rate in rates)
        row["mean_matmul_gflops"] = sum(float(rate["mean"]) for rate in rates)
        start = time.perf_counter()
        networks = train_networks([Fit(x, RECIPE, seed) for seed in seeds])
    else:
        import aelib.models.training  # noqa: F401

        start = time.perf_counter()
        networks = [stock_fit(x, seed) for seed in seeds]
    seconds = time.perf_counter() - start
    get_reusable_executor(kill_workers=True).shutdown()
    speed = len(seeds) * RECIPE.epochs * len(x) / seconds
    return {
        "method": method,
        "seconds": seconds,
        "images_per_second": speed,
        "gflops": speed * operations_per_image(RECIPE.widths(x.shape[1])) / 1e9,
        "final_loss": np.mean([cross_entropy(network, x) for network in networks]),
        **row,
    }


def one_round(seeds: range) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["AELIB_CACHE"] = empty_cache
        ours = measure("aelib", seeds)  # trains in its own worker processes
    table = pd.DataFrame([in_fresh_process(measure, "model.fit", seeds), ours])
    for rate in ("matmul_gflops", "mean_matmul_gflops"):
        table[rate] = ours[rate]
    table["share_of_matmul"] = table["gflops"] / table["matmul_gflops"]
    return table.assign(speedup=table["seconds"][0] / table["seconds"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=10, help="fits in the sweep")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each method takes")
    options = parser.parse_args()
    rounds = [one_round(range(options.networks)).assign(round=i + 1) for i in range(options.rounds)]
    save(pd.concat(rounds), f"training_{options.networks}")
