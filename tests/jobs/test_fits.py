from dataclasses import replace

import keras
import numpy as np
import pytest

from aelib import InputError
from aelib.jobs.fits import Job, fit_all
from aelib.jobs.sweep import usage, use_workers
from aelib.models.recipe import Recipe
from aelib.models.training import compile_and_fit
from aelib.storage import cache_folder

X = np.random.default_rng(0).random((96, 16), dtype=np.float32)
RECIPE = Recipe(epochs=4, batch_size=32)
begun, deadly = [], set()


def model_of_my_own():
    keras.utils.set_random_seed(0)
    inputs = keras.Input((4, 4, 1), name="image")
    hidden = keras.layers.Conv2D(2, 3, padding="same", name="hidden")(inputs)
    hidden = keras.layers.BatchNormalization(name="normal")(hidden)
    outputs = keras.layers.Conv2D(1, 1, activation="sigmoid", name="output")(hidden)
    return keras.Model(inputs, outputs, name="mine")


def mortal(model, batches, recipe, callbacks, **hooks):
    def begin(epoch, logs):
        if epoch in deadly:
            raise KeyboardInterrupt
        begun.append(epoch)

    watcher = keras.callbacks.LambdaCallback(on_epoch_begin=begin)
    compile_and_fit(model, batches, recipe, callbacks=[*callbacks, watcher], **hooks)


def trained(train=compile_and_fit, **options):
    job = Job(model_of_my_own(), X, RECIPE, **options)
    (fitted,) = fit_all([job], train)
    return job.model, fitted


def test_any_model_is_trained_once_and_alike_in_a_worker(monkeypatch, tmp_path):
    (model, fitted), computed = trained(keep_epochs=(2,)), usage["computed"]
    assert fitted.loss[-1] < fitted.loss[0] and list(fitted.weights) == [2, 4]
    np.testing.assert_equal(model.get_weights(), fitted.weights[4])
    np.testing.assert_equal(trained(keep_epochs=(2,))[1].weights, fitted.weights)
    assert usage["computed"] == computed
    monkeypatch.setenv("AELIB_CACHE", str(tmp_path))
    use_workers(2)
    np.testing.assert_equal(trained(keep_epochs=(2,))[1].weights, fitted.weights)
    assert usage["computed"] == computed + 1


def test_a_killed_fit_resumes_from_its_last_epoch_and_ends_where_it_would_have():
    begun.clear()
    deadly.add(3)
    with pytest.raises(KeyboardInterrupt):
        trained(mortal, keep_epochs=(1,))
    deadly.clear()
    _, resumed = trained(mortal, keep_epochs=(1,))
    assert begun == [0, 1, 2, 3]
    assert not list(cache_folder().rglob("*unfinished*"))
    _, whole = trained(keep_epochs=(1,))
    np.testing.assert_equal(resumed.weights, whole.weights)
    np.testing.assert_equal(resumed.loss, whole.loss)


def test_the_longest_fit_starts_first_and_results_keep_their_order():
    begun.clear()
    jobs = [Job(model_of_my_own(), X, replace(RECIPE, epochs=epochs)) for epochs in (1, 2)]
    assert [len(fitted.loss) for fitted in fit_all(jobs, mortal)] == [1, 2]
    assert begun == [0, 1, 0]


def test_a_job_sees_only_its_rows():
    job = Job(model_of_my_own(), X[:40], RECIPE)
    np.testing.assert_equal(fit_all([job])[0].weights, trained(rows=np.arange(40))[1].weights)


def test_a_model_without_weights_is_refused():
    with pytest.raises(InputError, match="no weights yet"):
        fit_all([Job(keras.Sequential([keras.layers.Dense(16)]), X, RECIPE)])


@pytest.mark.filterwarnings("error:Skipping variable loading")
def test_a_compiled_model_travels_without_a_warning():
    model = model_of_my_own()
    model.compile("adam", "mse")
    np.testing.assert_equal(fit_all([Job(model, X, RECIPE)])[0].weights, trained()[1].weights)
