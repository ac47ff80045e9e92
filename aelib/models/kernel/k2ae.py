"""The kernel autoencoder on anything that has a kernel (K²AE)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from aelib.errors import InputError
from aelib.models.checks import check_symmetric, checked_matrix
from aelib.models.kernel.estimator import Inputs, KernelLayers
from aelib.models.kernel.features import feature_space, row_blocks
from aelib.models.kernel.kernels import Derived, Kernel, Linear
from aelib.models.kernel.objects import GramRows, Precomputed, as_items, as_kernel


@dataclass(repr=False, eq=False, kw_only=True)
class K2Autoencoder(KernelLayers):
    """A :class:`KernelAutoencoder` of the feature vectors φ(x), computed from Gram matrices alone.

    The data is whatever the kernel takes: vectors, or a list of strings, molecules or graphs.
    A frame with a single column of such items counts as that column.

    :param kernel: The kernel g(x, y) = ⟨φ(x), φ(y)⟩ on the data: a name, a :class:`Kernel`, a
        function of two items, or ``"precomputed"``. In that case ``fit`` takes the Gram matrix,
        and the other methods take g between new points (rows) and training points (columns).
    :param encoder_kernel: The first layer's kernel, on φ(x). ``"linear"`` is g itself, and
        ``"gaussian"`` is a Gaussian on the distance that g induces.

    The other parameters, and the attributes, are those of :class:`KernelAutoencoder`. The last
    layer's operator is the identity. The search never changes ``kernel``, which defines the
    distortion, or ``encoder_kernel``, and its plainest candidate is kernel PCA.
    With ``n_landmarks``, g is evaluated against the landmarks
    only, and reconstructions lie in the span of their φ; distortions are exact for that decoder.
    ``fit_intercept`` centres the feature vectors. With a precomputed kernel, ``warm_start`` takes
    the Gram matrix to be that of the same points.
    """

    encoder_kernel: Any = "linear"

    def transform(self, X: Any, *, diagonal: Any = None) -> np.ndarray:
        """Encode items as codes, (n, n_components).

        ``diagonal`` is needed only with a precomputed kernel under a Gaussian or Tanimoto encoder.
        """
        return self._encode(self._new_points(X, diagonal))

    def distortion(self, X: Any, *, diagonal: Any = None) -> np.ndarray:
        """Return ‖φ(x) − its reconstruction‖² = g(x, x) + κᵀNκ − 2κᵀW⁻¹g(·, x), shape (n,).

        With a precomputed kernel, ``diagonal`` must give g(x, x) for each new point.
        """
        x = self._new_points(X, diagonal)
        return np.maximum(self.basis_.kernel.diagonal(x) - self._captured(x), 0)

    def score(self, X: Any, y: Any = None, *, diagonal: Any = None) -> float:
        """Return the mean of g(x, x) − distortion, in which g(x, x) cancels.

        For one kernel it ranks settings as the distortion does, and it needs no diagonal, so a
        grid search works on a precomputed matrix.
        """
        return float(self._captured(self._new_points(X, diagonal)).mean())

    def preimage(self, codes: Any, candidates: Any, *, diagonal: Any = None) -> np.ndarray:
        """For each code, return the position of the candidate nearest to its decoding.

        ``candidates`` and ``diagonal`` are given as to :meth:`distortion`.
        """
        pool = self._new_points(candidates, diagonal)
        lengths, coordinates = self.basis_.kernel.diagonal(pool), self.basis_.coordinates(pool)
        decoded = self._decode(codes)
        scores = (lengths - 2 * decoded[rows] @ coordinates.T for rows in row_blocks(len(decoded)))
        return np.concatenate([block.argmin(axis=1) for block in scores])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _data_kernel(self) -> Kernel:
        return Precomputed() if self._is_precomputed else as_kernel(self.kernel)

    def _captured(self, x: Any) -> np.ndarray:
        result = np.empty(len(x))
        for rows in row_blocks(len(x)):
            decoded = self._decode(self._encode(x[rows]))
            twice_less_decoded = 2 * self.basis_.coordinates(x[rows]) - decoded
            result[rows] = np.einsum("ij,ij->i", decoded, twice_less_decoded)
        return result

    def _new_points(self, X: Any, diagonal: Any) -> Any:
        check_is_fitted(self, "layers_")
        x = self._checked(X, reset=False)
        if diagonal is None:
            return x
        if not self._is_precomputed:
            raise InputError("diagonal= goes only with a precomputed kernel.")
        lengths = np.asarray(diagonal, dtype=float)
        if lengths.shape != (len(x),) or not np.isfinite(lengths).all() or lengths.min() < 0:
            raise InputError(f"diagonal must hold {len(x)} finite numbers, none of them negative.")
        return replace(x, diagonal=lengths)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if not (self._is_precomputed or self._data_kernel().on_vectors):
            return as_items(X)
        if isinstance(X, list | tuple) and X and isinstance(X[0], str):
            raise InputError("Strings need a kernel on strings: a function, or SmilesTanimoto().")
        matrix = checked_matrix(X, self, reset=reset)
        if not self._is_precomputed:
            return matrix
        if reset:
            check_symmetric(matrix)
        diagonal = matrix.diagonal().astype(float) if reset else None
        return GramRows(matrix, diagonal, np.arange(len(matrix)))

    def _first_kernel(self, sharpness: float) -> Kernel:
        encoder = as_kernel(self.encoder_kernel)
        if not isinstance(encoder.base if isinstance(encoder, Derived) else encoder, Linear):
            raise InputError("encoder_kernel must be linear, polynomial, gaussian or tanimoto.")
        return encoder

    def _inputs(
        self, x: Any, targets: Any, landmarks: np.ndarray, encoder: Kernel, centre: bool
    ) -> Inputs:
        kernel = self._data_kernel().resolved(x)
        target_basis, targets = feature_space(kernel, x, landmarks)
        basis, features = target_basis, targets
        if isinstance(encoder, Derived):
            basis, features = feature_space(replace(encoder, base=kernel).resolved(x), x, landmarks)
        unreachable = kernel.diagonal(x).mean() - np.vdot(targets, targets) / len(x)
        inputs = Inputs(basis, features, targets, max(float(unreachable), 0.0), target_basis)
        if not centre:
            return inputs
        feature_mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
        centred = targets - target_mean
        return inputs._replace(
            features=centred if features is targets else features - feature_mean,
            targets=centred,
            feature_mean=feature_mean,
            target_mean=target_mean,
        )

    def _last_operator(self, operator: Any, targets: Any, layer: int) -> None:
        if operator is not None:
            raise InputError("The last operator of a K2Autoencoder must be None, the identity.")

    def _keep(self, inputs: Inputs) -> None:
        self.basis_ = inputs.target_basis or inputs.basis
        if self._is_precomputed:  # landmarks are only ever columns, so let go of the caller's array
            self.basis_.landmarks.rows = self.layers_[0].anchors.rows = np.empty((0, 0))
