"""Everything that the book measures, for one Keras autoencoder of any make."""

from numbers import Integral

import keras
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aelib.errors import InputError
from aelib.inspection.certify import certify
from aelib.inspection.code_layer import Code, find_code
from aelib.inspection.generalization import generalization_bound
from aelib.inspection.lipschitz import lipschitz_bounds
from aelib.inspection.live import make_runnable
from aelib.inspection.report import CONSTANT, MODEL, PCA, Report
from aelib.inspection.running import PROBES, apply, gives, input_shape, is_random
from aelib.inspection.walker import Chain, is_subclassed
from aelib.theory import baselines
from aelib.theory.checks import as_unit_rows, check_confidence, check_margin
from aelib.theory.clusters import cluster_margin, pairwise_lipschitz
from aelib.theory.good_set import in_good_set
from aelib.theory.losses import l2_errors, margin_loss

_EXAMPLES = 10
_GAMMAS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.425, 0.45, 0.47, 0.48, 0.49)
# Both of these compare all pairs of rows.
_MARGIN_ROWS = 10_000
_STRETCH_ROWS = 1_000


def evaluate_autoencoder(
    model: keras.Model,
    x: ArrayLike,
    y: ArrayLike | None = None,
    code_layer: str | int | None = None,
    *,
    x_train: ArrayLike | None = None,
    gamma: float = 0.45,
    delta: float = 0.05,
) -> Report:
    """Measure a live model on ``x``, and compute whichever guarantees are valid for it.

    ``x`` holds n examples in [0, 1], flat or image-shaped, and ``y`` their classes if known. The
    certificate is true only if the model never saw ``x``. ``x_train`` is the model's training data:
    with it, PCA and the constant output are fitted there and Theorem 10 is evaluated.

    The code is the output of ``code_layer`` (a name, or a number from 1) if that is given, else of
    a nested encoder, else of the narrowest hidden layer. Subclassed models and custom layers work.
    """
    check_margin(gamma)
    check_confidence(delta)
    if isinstance(code_layer, bool) or not isinstance(code_layer, str | Integral | None):
        raise InputError(f"code_layer must be a layer's name or number, not {code_layer!r}.")
    rows = as_unit_rows(x, "x").astype(np.float32, copy=False)
    known = (
        rows if x_train is None else as_unit_rows(x_train, "x_train").astype(np.float32, copy=False)
    )
    if known.shape[1] != rows.shape[1]:
        raise InputError(f"x has {rows.shape[1]} values per row, but x_train {known.shape[1]}.")
    labels = None if y is None else _as_labels(y, len(rows))

    model, shape, notes = make_runnable(model, rows.reshape(np.shape(x)))
    if x_train is not None:
        input_shape(model, known.reshape(np.shape(x_train)))  # refuses another order of the axes
    inputs = rows.reshape(len(rows), *shape)
    wanted = int(code_layer) if isinstance(code_layer, Integral) else code_layer
    code, output = find_code(model, inputs[:PROBES], wanted), apply(model, inputs)

    report = _measure(rows, output, known, code, gamma, delta)
    if is_random(model, inputs[:_STRETCH_ROWS]):
        notes.append(
            "The model's output is random, as a variational autoencoder's is, so every figure is "
            "for one draw and changes from run to run."
        )
    report.notes += [*notes, *_range_notes(output)]
    if x_train is None:
        report.notes.append(
            "Without x_train, PCA and the constant are fitted on x itself, which favours them."
        )
    _add_certificate(report, model, inputs)
    _add_theorem10(report, model, None if x_train is None else known)
    if code is None:
        reason = "The model shows no hidden layer's output; give it an encoder and a decoder."
        report.left_out |= dict.fromkeys(["PCA", "code margin", "Lipschitz bracket"], reason)
        _add_margins(report, rows, None, labels)
        return report

    report.code_layer, report.code_dim = code.name, code.width
    wide = ", which is no fewer than the input has" if code.width >= rows.shape[1] else ""
    report.notes.insert(
        0, f"The code is the output of {code.name!r}, {code.reason}: {code.width:,} values{wide}."
    )
    codes = apply(code.encoder, inputs[:_MARGIN_ROWS])
    _add_margins(report, rows, codes, labels)
    try:
        _add_lipschitz(report, model, code, inputs, codes, output)
    except InputError as error:
        report.left_out["Lipschitz bracket"] = str(error)
    return report


def _as_labels(y: ArrayLike, n: int) -> np.ndarray:
    labels = np.asarray(y)
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and np.all(labels.sum(axis=1) == 1):
        labels = labels.argmax(axis=1)  # one-hot, as keras.utils.to_categorical gives them
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(f"y must hold one label for each of {n} rows, not {labels.shape}.")
    if pd.isna(labels).any():
        raise InputError(f"y has no label for row {pd.isna(labels).argmax()}, counting from 0.")
    return pd.factorize(labels.ravel())[0]


def _measure(
    x: np.ndarray,
    output: np.ndarray,
    known: np.ndarray,
    code: Code | None,
    gamma: float,
    delta: float,
) -> Report:
    """The model and its baselines. As in ``certify``, only L2 errors are taken after clipping."""
    for_margin, for_l2 = {MODEL: output}, {MODEL: np.clip(output, 0, 1)}
    if code is not None:
        with np.errstate(all="ignore"):  # PCA divides by the variance, which may be zero
            for_margin[PCA] = for_l2[PCA] = baselines.pca_reconstruction(known, x, code.width)
    for_margin[CONSTANT] = np.broadcast_to(
        baselines.best_constant_for_margin(known, gamma), x.shape
    )
    for_l2[CONSTANT] = np.broadcast_to(baselines.best_constant_for_l2(known), x.shape)

    curve = pd.DataFrame(
        [
            (method, each, margin_loss(x, x_hat, each).mean())
            for method, x_hat in for_margin.items()
            # The constant is the best only at the margin that it was chosen for.
            for each in ([gamma] if method == CONSTANT else sorted({*_GAMMAS, gamma}))
        ],
        columns=["method", "gamma", "margin_loss"],
    )
    errors = {method: l2_errors(x, x_hat) for method, x_hat in for_l2.items()}
    comparison = curve[curve["gamma"] == gamma].drop(columns="gamma").reset_index(drop=True)
    comparison["mu"] = [errors[method].mean() for method in comparison["method"]]
    mu, ratios = float(errors[MODEL].mean()), np.arange(41) / 20
    shares = [in_good_set(errors[MODEL], ratio * mu).mean() for ratio in ratios]
    return Report(
        n=len(x),
        gamma=gamma,
        delta=delta,
        mu=mu,
        margin_loss=float(comparison["margin_loss"].iloc[0]),
        examples={name: each[:_EXAMPLES].copy() for name, each in {"Input": x, **for_l2}.items()},
        comparison=comparison,
        margin_curve=curve,
        good_set=pd.DataFrame({"epsilon_over_mu": ratios, "share": shares}),
    )


def _range_notes(output: np.ndarray) -> list[str]:
    outside = np.mean((output < 0) | (output > 1))
    if not outside:
        return []
    low, high = output.min(), output.max()
    note = (
        f"The outputs run from {low:.3g} to {high:.3g}, and {100 * outside:.3g}% lie outside "
        "[0, 1], which the theory assumes. L₂ errors are taken after clipping to that range."
    )
    if low < -2 or high > 3:
        note += (
            " So wide a range suggests logits, which need a sigmoid after them, or a model trained "
            "on data that were not scaled to [0, 1]."
        )
    return [note]


def _add_certificate(report: Report, model: keras.Model, inputs: np.ndarray) -> None:
    try:
        report.certificate = certify(model, inputs, gamma=report.gamma, delta=report.delta)
    except InputError as error:
        report.left_out["certificate"] = str(error)
        return
    report.notes.append(
        f"The certificate holds only if these {report.n:,} examples are independent draws that the "
        "model never saw, in training or in any choice of its settings."
    )


def _add_theorem10(report: Report, model: keras.Model, x_train: np.ndarray | None) -> None:
    if x_train is None:
        report.left_out["Theorem 10"] = "It needs the training data, as x_train."
        return
    try:
        gamma2 = report.gamma + 0.8 * (0.5 - report.gamma)  # the paper's 0.49 for its 0.45
        report.theorem10 = generalization_bound(
            model, x_train, gamma1=report.gamma, gamma2=gamma2, delta=report.delta
        ).bound
    except InputError as error:
        report.left_out["Theorem 10"] = str(error)


def _add_margins(
    report: Report, x: np.ndarray, codes: np.ndarray | None, y: np.ndarray | None
) -> None:
    if y is None or len(np.unique(y := y[:_MARGIN_ROWS])) < 2:
        report.left_out["cluster margins"] = "They need labels of at least two classes."
        return
    report.input_margin = cluster_margin(x[:_MARGIN_ROWS], y)
    report.code_margin = None if codes is None else cluster_margin(codes, y)
    if len(x) > _MARGIN_ROWS:
        report.notes.append(f"Cluster margins are over the first {_MARGIN_ROWS:,} examples.")


def _add_lipschitz(
    report: Report,
    model: keras.Model,
    code: Code,
    inputs: np.ndarray,
    codes: np.ndarray,
    output: np.ndarray,
) -> None:
    halves = [code.encoder, code.decoder]
    if None in halves or not gives(Chain(halves, inputs.shape[1:], "halves"), inputs, output):
        raise InputError(
            "The output is no function of the code that can be cut out: it is random, a connection "
            "passes around the code, or the model's own call method does part of the decoding."
        )
    # Equal inputs in different batches can get codes that differ by rounding alone.
    rounded = np.round(codes[:_STRETCH_ROWS] / (np.abs(codes).max() or 1), 4)
    distinct = np.unique(rounded, axis=0, return_index=True)[1]
    report.pairwise_lipschitz = pairwise_lipschitz(codes[distinct], output[distinct])
    if code.is_guess:
        raise InputError(
            "A subclassed model hides how its layers are connected; "
            "make its decoder a nested Sequential or Functional model."
        )
    report.lipschitz = lipschitz_bounds(code.decoder)
    if is_subclassed(model):
        report.notes.append(
            "The Lipschitz bracket is proven for the nested decoder. That the model's own call "
            "method adds nothing to it was checked on these examples only."
        )
