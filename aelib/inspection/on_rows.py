"""Any Keras autoencoder as two functions on flat rows."""

from functools import cached_property

import keras
import numpy as np

from aelib.data.dataset import Dataset
from aelib.inspection.code_layer import encoder_of
from aelib.inspection.live import make_runnable
from aelib.inspection.running import PROBES, apply


class OnRows:
    """``model``, with whatever weights it has at the time. It must fit the shape of ``data``."""

    def __init__(self, model: keras.Model, data: Dataset) -> None:
        self._model, self._probe = model, data.x_test[:PROBES]
        shape = data.image_shape or self._probe.shape[1:]
        self._runnable = make_runnable(model, self._probe.reshape(-1, *shape))

    def reconstruct(self, x: np.ndarray) -> np.ndarray:
        return apply(self._runnable.model, x.reshape(len(x), *self._runnable.input_shape))

    def encode(self, x: np.ndarray) -> np.ndarray:
        return encoder_of(self._model)(x)

    @cached_property
    def code_dim(self) -> int:
        return int(self.encode(self._probe).shape[1])
