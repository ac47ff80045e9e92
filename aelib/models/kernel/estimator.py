"""What the two estimators share: from settings to an objective, and from its minimum to layers."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from aelib.errors import InputError
from aelib.models import checks
from aelib.models.kernel import search
from aelib.models.kernel.features import Basis
from aelib.models.kernel.kernels import Kernel, Linear
from aelib.models.kernel.layer import Layer
from aelib.models.kernel.objective import Objective
from aelib.models.kernel.solvers import FAR_REACH, NEAR_REACH, algorithm_1, lbfgs
from aelib.models.kernel.start import start, warm_start

_PATIENCE = 5  # iterations over which the fall of the objective is compared with `tol`
_FAR = 10  # spreads from the origin, at which the distortion has grown by about a quarter
_TOO_FAR = 1e6  # spreads, at which inner products keep four digits of the data
# An iteration on n rows and m landmarks takes n m² steps. These make it about as long as the
# longest exact one.
_MOST_EXACT_ROWS, _STEPS, _FEWEST_LANDMARKS = 3000, 5 * 10**9, 500


class Inputs(NamedTuple):
    """The training data in the form that the objective takes."""

    basis: Basis
    features: np.ndarray
    targets: np.ndarray
    unreachable: float = 0.0
    target_basis: Basis | None = None
    # What an intercept has subtracted from the rows, from their features, and from the targets.
    input_mean: np.ndarray | None = None
    feature_mean: np.ndarray | None = None
    target_mean: np.ndarray | float = 0.0


class Choice(NamedTuple):
    """What the held-out rows chose."""

    candidate: search.Candidate
    iterations: int | None  # None leaves them to `max_iter` and `tol`


@dataclass(repr=False, eq=False)
class KernelLayers(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A stack of kernel layers. A subclass says how data becomes features and targets."""

    n_components: int = 2
    kernel: Any = "gaussian"
    _: KW_ONLY
    code_kernel: Any = "auto"
    lambdas: Any = "auto"
    encoder_dims: Any = ()
    decoder_dims: Any = ()
    operators: Any = None
    n_landmarks: int | str | None = "auto"
    init: Any = "kpca"
    solver: str = "lbfgs"
    max_iter: int = 100
    tol: float = 1e-4
    step: Any = 0.1
    dtype: str = "auto"
    random_state: Any = None
    fit_intercept: bool | str = "auto"
    warm_start: bool = False
    verbose: bool = False
    _choice = None  # for the pickles of earlier releases

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on ``X``. ``y`` is ignored."""
        return self._fit(X, None)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        """Train on ``X`` and return its codes, (n, n_components)."""
        return self.fit(X, **fit_params).codes_.copy()

    def objective(self, X: Any, *, targets: Any = None) -> tuple[Objective, list[np.ndarray]]:
        """Return the problem that a first ``fit`` would solve, and the parameters it starts from.

        ``problem.at_coefficients([Φ₁, …])`` gives the value and gradients at any coefficients.
        """
        return clone(self)._prepare(X, targets)[:2]

    def dual_gram(self) -> np.ndarray:
        """Return the talk's :math:`N_L`, the inner products of the last layer's weights, (m, m)."""
        check_is_fitted(self, "layers_")
        return self.layers_[-1].weights @ self.layers_[-1].weights.T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, targets: Any) -> Self:
        # A warm start, or a handful of rows, leaves no rows out.
        is_cold = not self._is_warm
        self._train(X, targets)
        was_checked = is_cold and self._chooses and len(self.codes_) >= search.FEWEST_ROWS
        if self.max_iter > 0 and not self.converged_:
            warnings.warn(self._why_unfinished(was_checked), ConvergenceWarning, stacklevel=3)
        return self

    def _why_unfinished(self, was_checked: bool) -> str:
        if self._is_stuck:
            return (
                f"Training stopped short of a minimum in iteration {self.n_iter_}, because its "
                "line search failed. Rounding does that if lambdas are tiny or dtype is float32, "
                "and so does a kernel with a wrong gradient."
            )
        reached = f"Training reached max_iter={self.max_iter}"
        if was_checked:
            return f"{reached} while the error on held-out rows was still falling: raise it."
        return (
            f"{reached} before it converged. More iterations fit the training rows more closely, "
            'which can be worse for new rows: compare on held-out ones, as lambdas="auto" does.'
        )

    def _train(self, X: Any, targets: Any) -> Objective:
        objective, parameters, inputs, choice = self._prepare(X, targets)
        enough = None if choice is None else choice.iterations
        is_enough, is_stuck = enough is not None and enough <= self.max_iter, False
        curve: list[float] = []
        if self.max_iter > 0:
            limit = min(self.max_iter, enough or self.max_iter)
            parameters, is_stuck = self._minimize(objective, parameters, curve, limit)
        final = objective.evaluate(parameters, gradient=False)
        self.coefficients_ = [objective.basis.coefficients(parameters[0]), *parameters[1:]]
        weights = [c @ a for c, a in zip(self.coefficients_, objective.operators, strict=True)]
        anchors = [objective.basis.landmarks, *(z[objective.landmarks] for z in final.outputs)]
        self.layers_ = list(map(Layer, objective.kernels, anchors, [*weights, final.weights]))
        self.layers_[-1] = self.layers_[-1]._replace(intercept=inputs.target_mean)
        if inputs.feature_mean is not None:
            mean_output = inputs.feature_mean @ parameters[0] @ objective.operators[0]
            self.layers_[0] = self.layers_[0]._replace(intercept=-mean_output)
        self.landmarks_, self.lambdas_ = objective.landmarks, np.array(objective.lambdas)
        self.codes_ = final.outputs[len(self.encoder_dims)]
        self.objective_, self.distortion_ = final.value, final.distortion
        self.norms_ = np.sqrt(np.maximum(final.penalties, 0) / objective.lambdas)
        self.objective_curve_ = np.array(curve or [final.value])
        self.n_iter_ = len(self.objective_curve_) - 1
        is_finished = self.n_iter_ < self.max_iter or self._has_stalled(curve) or is_enough
        self.converged_ = is_finished and not is_stuck
        self._choice, self._is_stuck = choice, is_stuck
        self._n_features_out, self._n_encoding = self.n_components, len(self.encoder_dims) + 1
        self._keep(inputs)
        return objective

    def _checked(self, X: Any, *, reset: bool) -> Any:
        raise NotImplementedError

    def _first_kernel(self, sharpness: float) -> Kernel:
        raise NotImplementedError

    def _inputs(
        self, x: Any, targets: Any, landmarks: np.ndarray, kernel: Kernel, centre: bool
    ) -> Inputs:
        raise NotImplementedError

    def _last_operator(self, operator: Any, targets: Any, layer: int) -> np.ndarray | None:
        raise NotImplementedError

    def _checked_targets(self, targets: Any, x: Any) -> Any:
        if targets is not None:
            raise InputError(
                f"A {type(self).__name__} reconstructs its inputs, and takes no targets."
            )
        return x

    def _keep(self, inputs: Inputs) -> None:
        """Store what the fitted model needs besides its layers."""

    def _encode(self, x: Any) -> np.ndarray:
        for layer in self.layers_[: self._n_encoding]:
            x = layer(x)
        return x

    def _decode(self, codes: Any) -> np.ndarray:
        check_is_fitted(self, "layers_")
        z = checks.checked_matrix(codes)
        if z.shape[1] != self._n_features_out:
            raise InputError(f"Codes must have {self._n_features_out} columns, not {z.shape[1]}.")
        for layer in self.layers_[self._n_encoding :]:
            z = layer(z)
        return z

    def _prepare(
        self, X: Any, targets: Any
    ) -> tuple[Objective, list[np.ndarray], Inputs, Choice | None]:
        dims = self._checked_settings()
        depth = len(dims) + 1
        if not all(kernel.on_vectors for kernel in self._later_kernels(1)):
            raise InputError("code_kernel needs a gradient, so it cannot be a Python function.")
        given = search.STANDARD.penalty if is_auto(self.lambdas) else self.lambdas
        lambdas = _per_layer("lambdas", given, depth)
        for lam in lambdas:
            checks.check_positive("Each of lambdas", lam)

        if self._is_warm:
            self._check_continuable(X, dims)
        x = self._checked(X, reset=True)
        targets = self._checked_targets(targets, x)
        n, m = len(x), self._landmark_count(len(x))
        _check_memory(n, m, depth, self._target_width(targets, m) + sum(dims))
        rng = check_random_state(self.random_state)
        landmarks = np.arange(n) if m == n else self._draw(n, m, rng)
        if self._is_warm and (n, m) == (len(self.codes_), len(self.landmarks_)):
            landmarks = self.landmarks_

        choice, earlier = None, self._choice if self._is_warm else None
        is_kept = earlier is not None and earlier.candidate in self._candidates()
        if self._chooses:
            choice = earlier if is_kept else self._choose(x, targets)
        candidate = search.STANDARD if choice is None else choice.candidate
        inputs = self._centred_inputs(
            x, targets, landmarks, self._first_kernel(candidate.sharpness)
        )
        _warn_if_far(inputs)
        objective = self._objective(inputs, landmarks, candidate, lambdas)
        if self._is_warm:
            parameters = warm_start(objective, self.layers_, self._earlier_outputs(x))
        else:
            parameters = start(objective, self.init, rng)
        if choice is not None:
            objective.lambdas = (
                list(self.lambdas_) if is_kept else candidate.lambdas(objective, parameters)
            )
        return objective, parameters, inputs, choice

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "layers_")

    @property
    def _chooses(self) -> bool:
        # Given coefficients, and Algorithm 1's step, mean something only for fixed kernels.
        return is_auto(self.lambdas) and isinstance(self.init, str) and self.solver == "lbfgs"

    @property
    def _dims(self) -> list[int]:
        return [*self.encoder_dims, self.n_components, *self.decoder_dims]

    @property
    def _reach(self) -> float:
        from_kpca = isinstance(self.init, str) and self.init.endswith("kpca")
        return NEAR_REACH if from_kpca else FAR_REACH

    def _candidates(self) -> list[search.Candidate]:
        plainest = [self._first_kernel(0), *self._later_kernels(0)]
        can_be_linear = all(isinstance(kernel, Linear) for kernel in plainest)
        return [search.LINEAR, *search.CURVED] if can_be_linear else [*search.CURVED]

    def _choose(self, x: Any, targets: Any) -> Choice:
        """Try each candidate on a sample of the rows."""
        candidates = self._candidates()
        if len(x) < search.FEWEST_ROWS:
            return Choice(candidates[0], None)
        rows = np.random.default_rng(0).permutation(len(x))[: search.MOST_ROWS]
        x, targets = x[rows], targets[rows]
        landmarks = np.arange(self._landmark_count(len(rows)))
        begin = partial(start, init=self.init, rng=check_random_state(self.random_state))
        trials: list[search.Trial] = []
        kernel = None
        for candidate in tqdm(candidates, desc="Choosing", disable=not self.verbose):
            if (wanted := self._first_kernel(candidate.sharpness)) != kernel:
                kernel, inputs = wanted, self._centred_inputs(x, targets, landmarks, wanted)
            if not trials:
                held = search.held_out_rows(inputs.features)
            whole = self._objective(inputs, landmarks, candidate, [])
            trials.append(
                search.run_trial(whole, held, candidate, begin, self._reach, self.max_iter)
            )
        best = search.winner(trials)
        iterations = trials[best].iterations
        return Choice(candidates[best], None if iterations is None else max(iterations, 1))

    def _later_kernels(self, sharpness: float) -> list[Kernel]:
        settings = _per_layer("code_kernel", self.code_kernel, len(self._dims))
        return [search.kernel_at(setting, sharpness) for setting in settings]

    def _centred_inputs(
        self, x: Any, targets: Any, landmarks: np.ndarray, kernel: Kernel
    ) -> Inputs:
        inputs = partial(self._inputs, x, targets, landmarks, kernel)
        if not is_auto(self.fit_intercept) or self._chooses:
            return inputs(bool(self.fit_intercept))
        as_they_are = inputs(False)
        return inputs(True) if _is_far(as_they_are) else as_they_are

    def _objective(
        self,
        inputs: Inputs,
        landmarks: np.ndarray,
        candidate: search.Candidate,
        lambdas: list[float],
    ) -> Objective:
        depth = len(self._dims) + 1
        *given, last = _per_layer("operators", self.operators, depth)
        dtype = inputs.targets.dtype if self.dtype == "auto" else self.dtype
        return Objective(
            inputs.basis,
            inputs.features,
            inputs.targets.astype(dtype, copy=False),
            landmarks,
            [inputs.basis.kernel, *self._later_kernels(candidate.later_sharpness)],
            lambdas,
            list(map(checks.checked_operator, given, self._dims, range(1, depth))),
            self._last_operator(last, inputs.targets, depth),
            inputs.unreachable,
            inputs.feature_mean,
        )

    def _landmark_count(self, n: int) -> int:
        if not is_auto(self.n_landmarks):
            return min(n, int(self.n_landmarks or n))
        if n <= _MOST_EXACT_ROWS or not isinstance(self.init, str):
            return n
        return max(_FEWEST_LANDMARKS, isqrt(_STEPS // n))

    def _draw(self, n: int, size: int, rng: np.random.RandomState) -> np.ndarray:
        if self.random_state is None and is_auto(self.n_landmarks):
            rng = check_random_state(0)  # a user who asked for nothing random gets one answer
        return np.sort(rng.choice(n, size, replace=False))

    def _check_continuable(self, X: Any, dims: list[int]) -> None:
        self._checked(X, reset=False)
        earlier = [layer.weights.shape[1] for layer in self.layers_[:-1]]
        if earlier != dims:
            raise InputError(
                f"warm_start cannot change the layers' widths from {earlier} to {dims}."
            )

    def _earlier_outputs(self, x: Any) -> np.ndarray:
        """What the fitted first layer gives for the rows that are about to be trained on."""
        return self.layers_[0](x)

    def _target_width(self, targets: Any, n_landmarks: int) -> int:
        return n_landmarks

    def _checked_settings(self) -> list[int]:
        """Check the plain settings, and return the width of each layer but the last."""
        checks.check_count("n_components", self.n_components)
        checks.check_count("max_iter", self.max_iter, least=0)
        checks.check_positive("tol", self.tol, or_zero=True)
        checks.check_choice("solver", self.solver, ("lbfgs", "algorithm1"))
        checks.check_choice("dtype", self.dtype, ("auto", "float32", "float64"))
        for name in ["warm_start"] + ["fit_intercept"] * (not is_auto(self.fit_intercept)):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if not callable(self.step):
            checks.check_positive("step", self.step)
        if self.n_landmarks is not None and not is_auto(self.n_landmarks):
            checks.check_count("n_landmarks", self.n_landmarks)
        if not all(isinstance(d, list | tuple) for d in (self.encoder_dims, self.decoder_dims)):
            raise InputError("encoder_dims and decoder_dims must be lists of layer widths.")
        for width in self._dims:
            checks.check_count("Each layer's width", width)
        return self._dims

    def _has_stalled(self, curve: list[float]) -> bool:
        recent = curve[-_PATIENCE - 1 :]
        return len(curve) > _PATIENCE and bool(np.ptp(recent) < self.tol * curve[-1])

    def _minimize(
        self, objective: Objective, parameters: list[np.ndarray], curve: list[float], limit: int
    ) -> tuple[list[np.ndarray], bool]:
        def proceed(value: float, parameters: list[np.ndarray]) -> bool:
            progress.set_postfix(objective=f"{value:.5g}", refresh=False)
            progress.update(bool(curve))
            curve.append(value)
            return len(curve) <= limit and not self._has_stalled(curve)

        with tqdm(total=limit, desc="Fitting", disable=not self.verbose) as progress:
            if self.solver == "lbfgs":
                reach = NEAR_REACH if self._is_warm else self._reach
                return lbfgs(objective, parameters, reach, proceed)
            step = self.step if callable(self.step) else lambda epoch: self.step
            parameters = algorithm_1(objective, parameters, step, proceed)
        if curve[-1] > 1.001 * curve[0]:
            message = "Algorithm 1 ended above the objective that it began with: lower the step."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return parameters, False


def is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"


def _check_memory(n: int, n_landmarks: int, n_layers: int, width: int) -> None:
    tall = 2 * (n_layers - 2) + 1  # the first layer's features; two matrices for each later one
    needed = 8 * (tall * n * n_landmarks + (4 + n_layers) * n_landmarks**2 + 2 * n * width)
    advice = f"{'set' if n_landmarks == n else 'lower'} n_landmarks, for the Nyström approximation"
    checks.check_memory(needed, f"Fitting {n:,} points", advice)


def _variance(inputs: Inputs) -> float:
    y = inputs.targets
    offset = np.square(y.mean(axis=0, dtype=float)).sum()
    return np.einsum("ij,ij->", y, y, dtype=float) / len(y) + inputs.unreachable - offset


def _is_far(inputs: Inputs) -> bool:
    offset = np.square(inputs.targets.mean(axis=0, dtype=float)).sum()
    return offset > _FAR**2 * _variance(inputs)


def _warn_if_far(inputs: Inputs) -> None:
    if isinstance(inputs.target_mean, float) and _is_far(inputs):
        warnings.warn(
            f"The data lies over {_FAR} times its spread from the origin, and no layer has an "
            "intercept, so the codes will be poor: centre the data, or set fit_intercept=True.",
            stacklevel=6,
        )
    offset = np.square(inputs.target_mean, dtype=float).sum()
    if inputs.feature_mean is not None and 0 < _TOO_FAR**2 * _variance(inputs) < offset:
        warnings.warn(
            "The data lies so far from the origin that the kernel's values round its spread away: "
            "centre the data before the kernel sees it.",
            stacklevel=6,
        )


def _per_layer(name: str, setting: Any, count: int) -> list[Any]:
    if not isinstance(setting, list | tuple | np.ndarray):
        return [setting] * count
    if len(setting) != count:
        raise InputError(f"{name} needs {count} entries, one for each layer, not {len(setting)}.")
    return list(setting)
