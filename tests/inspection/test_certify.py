import keras
import numpy as np
import pytest
from keras import layers

from aelib import InputError, certify

IMAGES = np.random.default_rng(0).random((1500, 6), dtype=np.float32)


def model_of(*parts, shape=(6,)):
    return keras.Sequential([keras.Input(shape), *parts])


def test_known_losses_of_a_model_that_halves_its_input():
    # The error x/2 is uniform on [0, ½]: it passes ½ − γ = 0.2 with probability 0.6.
    result = certify(model_of(layers.Rescaling(0.5)), IMAGES, gamma=0.3, delta=0.01)
    assert result.empirical == pytest.approx(np.mean(IMAGES > 0.4))
    assert result.mu == pytest.approx(np.linalg.norm(IMAGES / 2, axis=1).mean())
    assert 0.6 < result.bound < 0.65
    assert 1 / 12 < result.squared_bound < 0.1
    assert result.mu < result.mu_bound < result.mu_bound_via_margin
    assert result.mu_bound == pytest.approx(np.sqrt(6 * result.squared_bound))


def test_flat_and_shaped_images_give_the_same_certificate():
    model = model_of(layers.Dropout(0.5), layers.Rescaling(0.5), shape=(2, 3, 1))
    flat = certify(model_of(layers.Rescaling(0.5)), IMAGES)
    assert certify(model, IMAGES) == certify(model, IMAGES.reshape(-1, 2, 3)) == flat


def test_outputs_outside_the_unit_interval_are_clipped_for_mu_only():
    result = certify(model_of(layers.Rescaling(1.0, offset=5.0)), IMAGES)
    assert result.empirical == result.bound == result.clipped_share == 1
    assert result.mu == pytest.approx(np.linalg.norm(1 - IMAGES, axis=1).mean())


class Sampler(layers.Layer):
    def call(self, x):
        return x + 1e-3 * keras.random.normal(keras.ops.shape(x))


@pytest.mark.parametrize(
    ("parts", "images", "cause"),
    [
        (lambda: [Sampler()], IMAGES, "random"),
        (lambda: [layers.Lambda(lambda x: x - keras.ops.mean(x, axis=0))], IMAGES, "its batch"),
        (lambda: [layers.Dense(2)], IMAGES, "maps 6 entries to 2"),
        (lambda: [layers.Rescaling(np.nan)], IMAGES, "NaN"),
        (lambda: [layers.Identity()], 255 * IMAGES, r"\[0, 1\]"),
        (lambda: [layers.Identity()], IMAGES[:, :5], "takes 6 entries"),
        (lambda: [layers.Identity()], IMAGES[:0], "one row per example"),
    ],
)
def test_what_cannot_be_certified_is_refused(parts, images, cause):
    with pytest.raises(InputError, match=cause):
        certify(model_of(*parts()), images)


@pytest.mark.parametrize("setting", [{"gamma": 0.5}, {"delta": 0}, {"delta": 1}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        certify(model_of(layers.Identity()), IMAGES, **setting)


class StaysOn(layers.Layer):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def call(self, x):
        return self.inner(x, training=True)


def test_noise_is_seen_beside_a_large_bias_and_in_a_rare_entry():
    rarely = StaysOn(layers.Dropout(0.002))
    beside_a_bias = model_of(Sampler(), layers.Rescaling(1.0, offset=100.0))
    for model in (model_of(model_of(rarely)), beside_a_bias):
        with pytest.raises(InputError, match="random"):
            certify(model, IMAGES)


def test_batch_normalization_that_stays_on_is_refused():
    with pytest.raises(InputError, match="its batch"):
        certify(model_of(StaysOn(layers.BatchNormalization())), IMAGES)


class Flattening(keras.Model):
    def call(self, x):
        return keras.ops.reshape(x, (len(x), -1)) / 2


@pytest.mark.parametrize("kind", ["declared", "any size", "subclassed"])
def test_channels_first_images_are_not_reshaped_into_channels_last(kind):
    images = IMAGES[:240].reshape(-1, 4, 2, 3)
    shape = (None, None, 3) if kind == "any size" else (4, 2, 3)
    model = Flattening() if kind == "subclassed" else model_of(layers.Conv2D(3, 1), shape=shape)
    model(images)
    assert certify(model, images).empirical > 0
    with pytest.raises(InputError, match=r"\(3, 4, 2\)"):
        certify(model, images.transpose(0, 3, 1, 2))


def test_an_output_with_its_channels_elsewhere_is_refused():
    with pytest.raises(InputError, match=r"\(4, 2, 3\) to \(3, 4, 2\)"):
        certify(model_of(layers.Permute((3, 1, 2)), shape=(4, 2, 3)), IMAGES.reshape(-1, 4, 2, 3))


def test_a_subclassed_model_takes_images_of_another_size_than_its_first():
    model = Flattening()
    model(np.zeros((1, 4, 4)))
    assert certify(model, IMAGES) == certify(model_of(layers.Rescaling(0.5)), IMAGES)


@pytest.mark.filterwarnings("error:The structure of")
def test_one_named_input_and_output_are_one_and_two_are_refused():
    start = keras.Input((6,), name="image")
    half = layers.Rescaling(0.5)(start)
    named = keras.Model({"image": start}, {"reconstruction": half})
    assert certify(named, IMAGES) == certify(keras.Model(start, half), IMAGES)
    with pytest.raises(InputError, match="2 outputs"):
        certify(keras.Model(start, {"a": half, "b": 2 * half}), IMAGES)
    with pytest.raises(InputError, match="2 inputs"):
        certify(keras.Model([start, other := keras.Input((6,))], start * other), IMAGES)
