"""The kernel autoencoder on vectors (KAE)."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from aelib.errors import InputError
from aelib.models.checks import check_count, checked_matrix, checked_operator
from aelib.models.kernel.estimator import Inputs, KernelLayers, is_auto
from aelib.models.kernel.features import feature_space
from aelib.models.kernel.kernels import Kernel, Tanimoto
from aelib.models.kernel.objective import Objective
from aelib.models.kernel.search import kernel_at

# Past both of these, further rows cost time and hardly improve the encoder.
_ENOUGH_ROWS, _ENOUGH_FOR_A_LANDMARK = 20_000, 20


@dataclass(repr=False, eq=False, kw_only=True)
class KernelAutoencoder(KernelLayers):
    r"""An autoencoder on vectors, each of whose layers is a function in a vector-valued RKHS.

    Layer :math:`l` gives :math:`Z_l = K_l \Phi_l A_l`, where :math:`K_l` is the Gram matrix of its
    inputs. Training minimizes

    .. math:: \|Y - Z_L\|^2 / n + \sum_l \lambda_l \operatorname{tr}(K_l \Phi_l A_l \Phi_l^\top),

    where Y is X unless ``fit`` gets other ``targets``. Sparse rows are made dense.

    By default ``fit`` centres the data, and chooses the kernels, the penalties and the number of
    iterations by the error on training rows that it leaves out. It keeps PCA unless a curved
    model is clearly better there. If you give ``lambdas``, nothing is searched.

    :param n_components: Size of the code.
    :param kernel: The first layer's kernel: ``"gaussian"``, ``"linear"``, ``"polynomial"``,
        ``"tanimoto"``, a :class:`Kernel`, or a function of two rows. The search chooses the width
        of ``"gaussian"``, and ``"auto"`` lets it take a linear kernel too. Without the search,
        both mean ``Gaussian()``.
    :param code_kernel: The kernel of every later layer, or a list with one for each. A bandwidth
        left open is taken from that layer's inputs at the start.
    :param lambdas: The penalty λ of every layer, a list with one for each, or ``"auto"`` for the
        search. Algorithm 1 and a list as ``init`` need fixed kernels, so with those it is 1e-4.
    :param encoder_dims: Widths of further layers before the code.
    :param decoder_dims: Widths of further layers after the code.
    :param operators: A list with a positive definite A, or None for the identity, for each layer.
    :param n_landmarks: Each layer is a sum over this many random training points (Nyström), so an
        iteration takes O(n m (m + d)) time in place of O(n³). None is the exact model. ``"auto"``
        is exact up to 3,000 rows, and then falls from about 1,300 landmarks to 500.
    :param max_samples: With landmarks, the iterations see at most this many random rows, and the
        last layer is then fitted to all. ``"auto"`` is 20,000, or 20 for each landmark if that is
        more. None takes all.
    :param init: ``"kpca"``, ``"uncentred-kpca"``, ``"random"``, ``"uniform"``, or a list of the Φ
        of all layers but the last. ``"uniform"`` draws those from [0, 1], as in the authors' demo.
    :param solver: ``"lbfgs"``, or ``"algorithm1"`` for the talk's gradient descent.
    :param max_iter: Most iterations. With 0, only the last layer is fitted, to the start.
    :param tol: Stop once five iterations change the objective by less than this share of it.
    :param step: Algorithm 1's step: a number, or a function of the epoch.
    :param dtype: With ``"float32"``, the largest products of training run in single precision
        where the problem is well enough conditioned. ``"auto"`` follows the data.
    :param random_state: Seeds the landmarks and the random start. Automatic landmarks are the
        same in every fit unless you give it.
    :param fit_intercept: Subtract the training means of the inputs and the targets, and add the
        latter back to the outputs. ``"auto"`` does so with the search, and otherwise for data over
        10 times its spread from the origin. Inputs stay as they are under a Tanimoto kernel or a
        function, where 0 has a meaning.
    :param warm_start: Start from the fitted layers, if there are any, in place of ``init``. The
        data and the settings may change, but not the widths. What the search chose is kept.
    :param verbose: Show a progress bar, with the objective.

    :ivar codes_: The training codes, (n, n_components).
    :ivar coefficients_: Φ of all layers but the last, with a row for each of ``landmarks_``.
    :ivar layers_: The fitted functions, each with its ``kernel``, ``anchors`` and ``weights``.
    :ivar lambdas_: The penalty of each layer, given or chosen.
    :ivar norms_: The RKHS norm of each layer.
    :ivar distortion_: The mean squared error on the training set.
    :ivar objective_: The final objective; ``objective_curve_`` has it at each iteration,
        on the rows that the iterations saw.
    :ivar converged_: Whether training finished, after ``n_iter_`` iterations. If ``max_iter``
        or a failed line search ended it, ``fit`` gives a ``ConvergenceWarning``.
    """

    kernel: Any = field(default="auto", kw_only=False)
    max_samples: int | str | None = "auto"
    _input_mean = _target_names = None

    def fit(self, X: Any, y: Any = None, *, targets: Any = None) -> Self:
        """Learn to give ``targets``, (n, k), from ``X``; by default, ``X``. ``y`` is ignored.

        The outputs have the targets' columns in their order. A later DataFrame goes by their names.
        """
        self._fit(X, targets)
        self._target_names = _column_names(X if targets is None else targets)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Encode rows, (n, d), as codes, (n, n_components)."""
        check_is_fitted(self, "layers_")
        return self._encode(self._centred(self._checked(X, reset=False)))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Decode codes, (n, n_components), as rows like the targets."""
        return self._decode(X)

    def distortion(self, X: Any, *, targets: Any = None) -> np.ndarray:
        """Return the squared distance from each output to its target, or its input, shape (n,)."""
        check_is_fitted(self, "layers_")
        x = self._checked(X, reset=False)
        wanted, width = self._checked_targets(targets, x), self.layers_[-1].weights.shape[1]
        wanted = self._by_name(wanted, X, targets)
        if wanted.shape[1] != width:
            raise InputError(f"The model gives {width} columns: pass targets of that width.")
        error = self._decode(self._encode(self._centred(x))) - wanted
        return np.einsum("ij,ij->i", error, error)

    def score(self, X: Any, y: Any = None, *, targets: Any = None) -> float:
        """Return minus the mean distortion, so that more is better."""
        return -float(self.distortion(X, targets=targets).mean())

    def _train(self, X: Any, targets: Any) -> Objective:
        most = self._most_rows()
        n = 0 if most is None else len(x := checked_matrix(X))
        if most is None or n <= most or self._landmark_count(n) == n:
            return super()._train(X, targets)
        wanted = self._checked_targets(targets, x)
        rows = self._draw(len(x), most, check_random_state(self.random_state))
        sample = X.iloc[rows] if hasattr(X, "iloc") else x[rows]  # a frame keeps its names
        objective = super()._train(sample, None if targets is None else wanted[rows])
        self.landmarks_ = rows[self.landmarks_]
        self._refit_last_layer(objective, x, wanted)
        return objective

    def _most_rows(self) -> int | None:
        if self.max_samples is None or self.n_landmarks is None:
            return None
        landmarks: Any = 1 if is_auto(self.n_landmarks) else self.n_landmarks
        check_count("n_landmarks", landmarks)
        if self.max_samples == "auto":
            return max(_ENOUGH_ROWS, _ENOUGH_FOR_A_LANDMARK * landmarks)
        check_count("max_samples", self.max_samples, least=landmarks)
        return int(self.max_samples)

    def _refit_last_layer(self, objective: Objective, x: np.ndarray, targets: np.ndarray) -> None:
        outputs = self.codes_ = self._encode(self._centred(x))
        *inner, last = self.layers_
        for layer in inner[self._n_encoding :]:
            outputs = layer(outputs)
        centred = targets if isinstance(last.intercept, float) else targets - last.intercept
        centred = centred.astype(objective.targets.dtype, copy=False)
        whole = replace(objective, targets=centred, landmarks=self.landmarks_)
        fitted = whole.last_layer(outputs, None, gradient=False)
        self.layers_[-1] = last._replace(weights=fitted.weights)
        self.norms_[-1] = np.sqrt(max(fitted.penalty, 0) / objective.lambdas[-1])
        self.distortion_ = fitted.distortion
        self.objective_ = fitted.distortion + float(self.norms_**2 @ objective.lambdas)

    def _checked(self, X: Any, *, reset: bool) -> np.ndarray:
        return checked_matrix(X, self, reset=reset)

    def _checked_targets(self, targets: Any, x: np.ndarray) -> np.ndarray:
        if targets is None:
            return x
        try:
            matrix = checked_matrix(np.c_[targets] if np.ndim(targets) == 1 else targets)
        except ValueError as error:
            raise InputError(f"The targets are unusable. {error}") from None
        if len(matrix) != len(x):
            raise InputError(f"There are {len(x):,} rows, but {len(matrix):,} targets.")
        return matrix

    def _by_name(self, wanted: np.ndarray, X: Any, targets: Any) -> np.ndarray:
        """Put the columns of ``wanted`` in the order of the outputs, if both have names."""
        names, fitted = _column_names(X if targets is None else targets), self._target_names
        if names is None or fitted is None or names == fitted:
            return wanted
        if sorted(names) == sorted(set(fitted)) == sorted(fitted):
            return wanted[:, [names.index(name) for name in fitted]]
        if targets is None:
            return wanted
        raise InputError(f"The targets' column names are {names}, but fit had {fitted}.")

    def _centred(self, x: np.ndarray) -> np.ndarray:
        return x if self._input_mean is None else x - self._input_mean

    def _earlier_outputs(self, x: np.ndarray) -> np.ndarray:
        return self.layers_[0](self._centred(x))

    def _first_kernel(self, sharpness: float) -> Kernel:
        return kernel_at(self.kernel, sharpness)

    def _inputs(
        self, x: Any, targets: Any, landmarks: np.ndarray, kernel: Kernel, centre: bool
    ) -> Inputs:
        has_origin = isinstance(kernel, Tanimoto) or not kernel.on_vectors
        input_mean = _mean(x) if centre and not has_origin else None
        x = x if input_mean is None else x - input_mean
        inputs = Inputs(*feature_space(kernel.resolved(x), x, landmarks), targets)
        if not centre:
            return inputs
        mean = _mean(targets)
        return inputs._replace(targets=targets - mean, target_mean=mean, input_mean=input_mean)

    def _keep(self, inputs: Inputs) -> None:
        self._input_mean = inputs.input_mean

    def _last_operator(self, operator: Any, targets: np.ndarray, layer: int) -> np.ndarray | None:
        return None if operator is None else checked_operator(operator, targets.shape[1], layer)

    def _target_width(self, targets: np.ndarray, n_landmarks: int) -> int:
        return targets.shape[1]


def _column_names(table: Any) -> list[str] | None:
    names = list(getattr(table, "columns", []))
    return names if names and all(isinstance(name, str) for name in names) else None


def _mean(rows: np.ndarray) -> np.ndarray:
    return rows.mean(axis=0, dtype=float).astype(rows.dtype)
