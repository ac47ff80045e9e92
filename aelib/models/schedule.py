"""A learning rate that is read from a table."""

from typing import Any

import keras
import numpy as np


class RateForEachStep(keras.optimizers.schedules.LearningRateSchedule):
    """Follows ``Recipe.learning_rates`` exactly, for fits that leave arrays and no saved model.

    Keras's ``CosineDecay``, which loads without aelib, warms up one step more slowly.
    """

    def __init__(self, rates: np.ndarray) -> None:
        self.rates = rates.astype(np.float32)

    def __call__(self, step: Any) -> Any:
        return keras.ops.take(self.rates, keras.ops.minimum(step, len(self.rates) - 1))
