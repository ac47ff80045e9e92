"""Against values from the implementation of the talk's authors."""

from pathlib import Path

import numpy as np
import pytest

from aelib.models.kernel import Gaussian, K2Autoencoder, KernelAutoencoder, Polynomial

REFERENCE = Path(__file__).parent / "reference"


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)


@pytest.fixture(scope="module")
def values():
    return dict(np.load(REFERENCE / "kae_values.npz"))


@pytest.mark.parametrize(
    ("name", "encoder_dims", "kernels"),
    [("kae2", [], [Gaussian(0.7)]), ("kae3", [3], [Polynomial(2, 0.5, 1.0), Gaussian(0.2)])],
)
def test_kae(values, name, encoder_dims, kernels):
    def per_layer(key):
        return [values[f"{name}_{key}{layer + 1}"] for layer in range(len(kernels) + 1)]

    phis, operators = per_layer("Phi"), per_layer("A")
    model = KernelAutoencoder(
        2,
        Gaussian(0.3),
        code_kernel=kernels,
        encoder_dims=encoder_dims,
        lambdas=values[f"{name}_lambdas"],
        operators=operators,
        init=phis[:-1],
        max_iter=0,
    ).fit(values["X"])
    at_phis = model.objective(values["X"])[0].at_coefficients(phis)
    agree(at_phis.value, values[f"{name}_objective"])
    for ours, theirs in zip(at_phis.gradients, per_layer("grad"), strict=True):
        agree(ours, theirs)
    agree(model.codes_, per_layer("repr")[-2])
    agree(model.transform(values["X_test"]), per_layer("test_repr")[-2])
    agree(model.layers_[-1].weights, values[f"{name}_PhiL_krr"])

    model.layers_[-1] = model.layers_[-1]._replace(weights=phis[-1] @ operators[-1])
    agree(model.inverse_transform(model.codes_), per_layer("repr")[-1])
    agree(model.distortion(values["X_test"]).mean(), values[f"{name}_test_distortion"])


def test_k2ae(values):
    gram, cross, phi = values["k2ae_G"], values["k2ae_G_test_train"], values["k2ae_Phi1"]
    model = K2Autoencoder(
        2,
        "precomputed",
        code_kernel=Gaussian(float(values["k2ae_gamma2"])),
        lambdas=values["k2ae_lambdas"],
        init=[phi],
        max_iter=0,
    ).fit(gram)
    agree(model.objective_, values["k2ae_objective"])
    agree(model.dual_gram(), values["k2ae_N_L"])
    agree(model.distortion_, values["k2ae_train_distortion"])
    agree(model.codes_, values["k2ae_codes"])
    agree(model.transform(cross), values["k2ae_test_codes"])
    distortion = model.distortion(cross, diagonal=values["k2ae_G_test_test"].diagonal())
    agree(distortion.mean(), values["k2ae_test_distortion"])
    gradient = model.objective(gram)[0].at_coefficients([phi]).gradients[0]
    agree(gradient, values["k2ae_grad_finite_diff"])


@pytest.mark.parametrize("given_start", [True, False])
def test_default_solver_on_the_benchmark(given_start):
    problem = np.load(REFERENCE / "kae_benchmark.npz")
    init = [problem["Phi1"]] if given_start else "kpca"
    model = KernelAutoencoder(2, Gaussian(2), code_kernel=Gaussian(1), lambdas=1e-3, init=init)
    assert model.fit(problem["X"]).objective_ <= 0.01
