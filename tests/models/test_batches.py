import keras
import numpy as np

from aelib.models.batches import Batches
from aelib.models.recipe import Recipe

X = np.arange(40, dtype=np.float32).reshape(10, 4)


def batches_of(x):
    model = keras.Sequential([keras.Input((2, 2)), keras.layers.Flatten()])
    return Batches(x, model, Recipe(epochs=2, batch_size=4), np.random.default_rng(0))


def test_each_epoch_is_its_own_shuffle_in_the_models_shapes():
    batches, rng = batches_of(np.asfortranarray(X)), np.random.default_rng(0)
    for epoch in range(2):
        batches.on_epoch_begin(epoch)
        inputs, targets = zip(*batches.dataset.as_numpy_iterator(), strict=True)
        assert [each.shape for each in inputs] == [(4, 2, 2), (4, 2, 2), (2, 2, 2)]
        expected = X[rng.permutation(10)]
        np.testing.assert_array_equal(np.concatenate(targets), expected)
        np.testing.assert_array_equal(np.concatenate(inputs).reshape(10, 4), expected)


def test_no_epoch_waits_for_the_autotuner():
    assert batches_of(X).dataset.options().autotune.enabled is False
