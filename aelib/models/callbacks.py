"""What happens beside a fit: its progress bar, and a limit on its weights."""

from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from aelib.errors import InputError

_SECONDS_BETWEEN_REPORTS = 15
_STEPS_PER_PROJECTION = 16


class Progress(keras.callbacks.Callback):
    """One bar for all the epochs, on standard error. A short fit ends before it appears."""

    def on_train_begin(self, logs: Any = None) -> None:
        self._bar = tqdm(
            desc="Fitting",
            total=self.params["epochs"] * self.params["steps"],
            unit="step",
            delay=_SECONDS_BETWEEN_REPORTS,
            mininterval=_SECONDS_BETWEEN_REPORTS,
            maxinterval=_SECONDS_BETWEEN_REPORTS,
            miniters=1,
        )

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._earlier_steps = epoch * self.params["steps"]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._bar.update(self._earlier_steps + min(batch + 1, self.params["steps"]) - self._bar.n)

    def on_train_end(self, logs: Any = None) -> None:
        self._bar.close()


class SpectralLimit(keras.callbacks.Callback):
    """Caps the singular values of every matrix, every few steps and at the end.

    A kernel constraint would pay for the decompositions at every step.
    """

    def __init__(self, limit: float) -> None:
        super().__init__()
        self._limit = limit

    def on_train_begin(self, logs: Any = None) -> None:
        if any(weight.ndim > 2 for weight in self.model.trainable_weights):
            raise InputError("spectral_limit covers dense layers only, not convolutions.")

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.model.optimizer.iterations.numpy() % _STEPS_PER_PROJECTION == 0:
            self._project()

    def on_train_end(self, logs: Any = None) -> None:
        self._project()

    def _project(self) -> None:
        for matrix in (weight for weight in self.model.trainable_weights if weight.ndim == 2):
            if np.isfinite(values := matrix.numpy()).all():
                matrix.assign(clip_singular_values(values, self._limit))


def clip_singular_values(matrix: np.ndarray, limit: float) -> np.ndarray:
    """The nearest matrix whose spectral norm is at most ``limit``."""
    if matrix.shape[0] < matrix.shape[1]:
        return clip_singular_values(matrix.T, limit).T
    squares, right = np.linalg.eigh(matrix.T.astype(np.float64) @ matrix)
    large = squares > limit**2
    right, excess = right[:, large], 1 - limit / np.sqrt(squares[large])
    return (matrix - (matrix @ right * excess) @ right.T).astype(matrix.dtype)
