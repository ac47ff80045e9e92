"""Any Keras autoencoder as two functions on flat rows."""

from functools import cached_property

import keras
import numpy as np

from aelib.inspection.code_layer import encoder_of
from aelib.inspection.live import make_runnable
from aelib.inspection.running import apply


class OnRows:
    """``model`` on rows like those of ``x`` (n, M), with whatever weights it has at the time."""

    def __init__(self, model: keras.Model, x: np.ndarray) -> None:
        self._model, self._example = model, x[:1]
        self._runnable = make_runnable(model, x)

    def reconstruct(self, x: np.ndarray) -> np.ndarray:
        return apply(self._runnable.model, x.reshape(len(x), *self._runnable.input_shape))

    def encode(self, x: np.ndarray) -> np.ndarray:
        return encoder_of(self._model)(x)

    @cached_property
    def code_dim(self) -> int:
        return int(self.encode(self._example).shape[1])
