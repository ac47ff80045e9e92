"""The kernel autoencoder on vectors (KAE)."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from aelib.models.checks import checked_matrix, checked_operator
from aelib.models.kernel.estimator import Inputs, KernelLayers
from aelib.models.kernel.features import feature_space
from aelib.models.kernel.objects import as_kernel


class KernelAutoencoder(KernelLayers):
    """An autoencoder on vectors, each of whose layers is a function in a vector-valued RKHS.

    Layer l gives Z_l = K_l Φ_l A_l, where K_l is the Gram matrix of its inputs. Training minimizes
    ‖X − Z_L‖² / n + Σ λ_l tr(K_l Φ_l A_l Φ_lᵀ). No layer has an intercept, so centre data that
    lies far from the origin; ``fit`` warns of it. Sparse rows are made dense.

    :param n_components: Size of the code.
    :param kernel: The first layer's kernel: ``"gaussian"``, ``"linear"``, ``"polynomial"``,
        ``"tanimoto"``, a :class:`Kernel`, or a function of two rows.
    :param code_kernel: The kernel of every later layer, or a list with one for each. A bandwidth
        left open is taken from that layer's inputs at the start.
    :param lambdas: The penalty λ of every layer, or a list with one for each.
    :param encoder_dims: Widths of further layers before the code.
    :param decoder_dims: Widths of further layers after the code.
    :param operators: A list with a positive definite A, or None for the identity, for each layer.
    :param n_landmarks: If given, each layer is a sum over this many random training points
        (Nyström), and an iteration takes O(n m (m + d)) time in place of O(n³).
    :param init: ``"kpca"``, ``"uncentred-kpca"``, ``"random"``, or the list Φ₁ … Φ_{L−1}.
    :param solver: ``"lbfgs"``, or ``"algorithm1"`` for the talk's gradient descent.
    :param max_iter: Most iterations. With 0, only the last layer is fitted, to the start.
    :param tol: Stop once five iterations change the objective by less than this share of it.
    :param step: Algorithm 1's step: a number, or a function of the epoch.
    :param dtype: With ``"float32"``, the largest products of training run in single precision
        where the problem is well enough conditioned. ``"auto"`` follows the data.
    :param random_state: Seeds the landmarks and the random start.

    :ivar codes_: The training codes, (n, n_components).
    :ivar coefficients_: Φ₁ … Φ_{L−1}, each with one row for each of ``landmarks_``.
    :ivar layers_: The fitted functions, each with its ``kernel``, ``anchors`` and ``weights``.
    :ivar norms_: The RKHS norm of each layer.
    :ivar distortion_: The mean squared error on the training set.
    :ivar objective_: The final objective; ``objective_curve_`` has it at each iteration.
    :ivar converged_: Whether training stopped before ``max_iter``, after ``n_iter_`` iterations.
    """

    def transform(self, X: Any) -> np.ndarray:
        """Encode rows, (n, d), as codes, (n, n_components)."""
        check_is_fitted(self, "layers_")
        return self._encode(self._checked(X, reset=False))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Decode codes, (n, n_components), as rows, (n, d)."""
        return self._decode(X)

    def distortion(self, X: Any) -> np.ndarray:
        """Return the squared distance from each row to its reconstruction, shape (n,)."""
        check_is_fitted(self, "layers_")
        x = self._checked(X, reset=False)
        error = self._decode(self._encode(x)) - x
        return np.einsum("ij,ij->i", error, error)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean distortion, so that more is better."""
        return -float(self.distortion(X).mean())

    def _checked(self, X: Any, *, reset: bool) -> np.ndarray:
        return checked_matrix(X, self, reset=reset)

    def _inputs(self, x: np.ndarray, landmarks: np.ndarray) -> Inputs:
        return Inputs(*feature_space(as_kernel(self.kernel).resolved(x), x, landmarks), x)

    def _last_operator(self, operator: Any, x: np.ndarray, layer: int) -> np.ndarray | None:
        return None if operator is None else checked_operator(operator, x.shape[1], layer)

    def _target_width(self, x: np.ndarray, n_landmarks: int) -> int:
        return x.shape[1]
