"""A linear K²AE, trained from a random start, against the kernel PCA that it should find."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles

from aelib.data.rings import rings
from aelib.jobs.sweep import sweep
from aelib.models.kernel import Gaussian, K2Autoencoder, Pairwise, SmilesTanimoto
from aelib.theory.kernel_bounds import eckart_young, widest_eigengap


def shared_substrings(a: str, b: str) -> float:
    """A kernel on text: of the substrings of any length in either string, the share in both."""
    first, second = _substrings(a), _substrings(b)
    both = len(first & second)
    return both / (len(first) + len(second) - both) if a or b else 1.0


@lru_cache(maxsize=2048)
def _substrings(text: str) -> frozenset[str]:
    return frozenset(text[i:j] for j in range(len(text) + 1) for i in range(j))


def gram_matrices(named_smiles: Mapping[str, Sequence[str]], n: int) -> dict[str, np.ndarray]:
    """Gram matrices with a unit diagonal: one of rings, and two of each set of molecules."""
    points = rings(max(n // 3, 2), 0.5, np.random.default_rng(0))[0]
    grams = {"Rings, Gaussian": Gaussian().resolved(points)(points, points)}
    jobs = [{"smiles": list(smiles)} for smiles in named_smiles.values()]
    for name, pair in zip(named_smiles, sweep(_grams, jobs, description="Kernels"), strict=True):
        grams.update({f"{name}, {kernel}": gram for kernel, gram in pair.items()})
    return grams


def training_paths(
    grams: Mapping[str, np.ndarray], max_code_dim: int, lam: float, max_iter: int, seeds: list[int]
) -> pd.DataFrame:
    """The largest principal angle and the excess distortion, as the iterations double."""
    runs = [(name, seed) for name in grams for seed in seeds]
    shared = {"max_code_dim": max_code_dim, "lam": lam, "max_iter": max_iter}
    jobs = [{"gram": grams[name], "seed": seed, **shared} for name, seed in runs]
    paths = sweep(_path, jobs, description="Training")
    return pd.concat(paths, keys=runs, names=["case", "seed"]).reset_index(["case", "seed"])


def nearest_known(smiles: Sequence[str], n_new: int, code_dim: int) -> pd.DataFrame:
    """Encode the last ``n_new`` strings, and decode each to the nearest of the others."""
    job = {"known": list(smiles[:-n_new]), "new": list(smiles[-n_new:]), "code_dim": code_dim}
    return sweep(_nearest_known, [job], description="Pre-images")[0]


def _grams(smiles: list[str]) -> dict[str, np.ndarray]:
    kernels = {"Tanimoto": SmilesTanimoto(), "substrings": Pairwise(shared_substrings)}
    return {name: kernel(smiles, smiles) for name, kernel in kernels.items()}


def _path(
    gram: np.ndarray, max_code_dim: int, lam: float, max_iter: int, seed: int
) -> pd.DataFrame:
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    p = widest_eigengap(eigenvalues, 2, max_code_dim)
    optimum = eckart_young(eigenvalues, p)
    model = K2Autoencoder(
        p, "precomputed", code_kernel="linear", lambdas=lam, init="random", tol=0, random_state=seed
    )
    rows = []
    for iterations in sorted({max_iter >> halvings for halvings in range(max_iter.bit_length())}):
        codes = model.set_params(max_iter=iterations).fit_transform(gram)
        angle = np.degrees(subspace_angles(codes, eigenvectors[:, -p:]).max())
        rows.append((iterations, angle, model.distortion_, model.distortion_ / optimum - 1))
    # Each kept direction of variance v is shrunk by λ / v, which costs λ² / v.
    shrinkage = (lam**2 * len(gram) / eigenvalues[-p:]).sum()
    table = pd.DataFrame(rows, columns=["iterations", "angle", "distortion", "excess"])
    return table.assign(p=p, optimum=optimum, predicted_excess=shrinkage / optimum)


def _nearest_known(known: list[str], new: list[str], code_dim: int) -> pd.DataFrame:
    model = K2Autoencoder(code_dim, shared_substrings, lambdas=1e-3, max_iter=30).fit(known)
    decoded = [known[row] for row in model.preimage(model.transform(new), known)]
    return pd.DataFrame(
        {
            "new": new,
            "decoded": decoded,
            "similarity": list(map(shared_substrings, new, decoded)),
            "best_similarity": Pairwise(shared_substrings)(new, known).max(axis=1),
        }
    )
