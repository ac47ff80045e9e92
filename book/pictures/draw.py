"""Draws the pictures that open the theory pages. Run ``python book/pictures/draw.py``."""

from pathlib import Path

import keras
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse
from seaborn import color_palette

import aelib
from aelib.chapter import style
from aelib.models.kernel import Gaussian
from aelib.theory.occam import occam_bound


def digit_and_network() -> tuple[np.ndarray, keras.Model]:
    digit = aelib.load_dataset("mnist-sample").x_test[[4]]
    return digit, aelib.original_autoencoder("mnist-conv", code_dim=30, weights="published")


def margin_loss() -> Figure:
    digit, network = digit_and_network()
    x, x_hat = digit.reshape(28, 28), np.reshape(network(digit), (28, 28))
    figure, panels = style.panels(5, height=2.4, columns=5)
    for axes, image, title in zip(panels, [x, x_hat], ["A digit", "Rebuilt"], strict=False):
        axes.imshow(image, "gray_r", vmin=0, vmax=1)
        axes.set_title(title, size=11)
    colours = np.array(color_palette(["#F2F2F2", style.RED]))
    for axes, gamma in zip(panels[2:], [0.25, 0.45, 0.49], strict=True):
        missed = abs(x - x_hat) > 0.5 - gamma
        axes.imshow(colours[missed.astype(int)])
        axes.set_title(f"γ = {gamma}: off by\nmore than {0.5 - gamma:.2f}", size=11)
        axes.set_xlabel(f"loss {missed.mean():.3f}")
    for axes in panels:
        axes.set(xticks=[], yticks=[], frame_on=False)
    return figure


def generalization() -> Figure:
    digit, network = digit_and_network()
    weights, rng = network.get_weights(), np.random.default_rng(0)
    errors = abs(np.ravel(network(digit)) - digit[0])
    shown = [pixel for pixel in np.argsort(errors) if 0.002 < errors[pixel] < 0.08][::2]
    shaken = []
    for _ in range(30):
        network.set_weights([each + rng.normal(0, 2e-4, each.shape) for each in weights])
        shaken.append(abs(np.ravel(network(digit)) - digit[0])[shown])
    figure, (axes,) = style.panels(1, height=3.6)
    figure.set_figwidth(style.WIDTH)
    places = np.arange(len(shown))
    moves = np.min(shaken, axis=0), np.max(shaken, axis=0)
    axes.axhspan(0.01, 0.05, color=style.SKY, alpha=0.2, linewidth=0, label="The slack, γ₂ − γ₁")
    axes.vlines(places, *moves, color=style.RED, linewidth=3, label="With noise on the weights")
    axes.plot(places, errors[shown], "k.", label="The trained network")
    axes.text(len(shown), 0.005, "Passes the training test, at γ₂", ha="right", va="center")
    axes.text(0, 0.055, "Missed by the looser test for new images, at γ₁", va="center")
    axes.set(xlabel="Some pixels of one digit, in order of their error", xticks=[])
    axes.set(ylabel="Error of the pixel", ylim=(0, None))
    axes.grid(False)
    style.shared_legend(figure)
    return figure


def clustering() -> Figure:
    figure, (images, codes) = style.panels(2, height=3.0)

    def span(axes: Axes, start: float, end: float, height: float, text: str) -> None:
        arrow = {"arrowstyle": "<->", "color": style.BLACK, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (start, height), (end, height), arrowprops=arrow)
        axes.text((start + end) / 2, height + 0.2, text, ha="center", size=11)

    for side, colour, name in [(-1, style.BLUE, "x"), (1, style.RED, "y")]:
        cloud = {"color": colour, "alpha": 0.2, "linewidth": 0}
        images.add_patch(Ellipse((2.9 * side, 0), 1.8, 3, **cloud))
        images.add_patch(Circle((2 * side, 0), 0.8, fill=False, color=colour, linestyle="--"))
        images.plot(2 * side, 0, "o", color=colour)
        images.plot(1.25 * side, 0, "s", color=colour)
        images.text(2.15 * side, 0.15, f"${name}$", ha="center")
        images.text(0.75 * side, 0.15, f"$f({name})$", ha="center")
        codes.add_patch(Ellipse((1.7 * side, 0), 1.8, 1.2, **cloud))
        codes.plot(0.8 * side, 0, "o", color=colour)
        codes.text(1.65 * side, 0, f"enc$({name})$", ha="center", va="center")
    span(images, -2, 2, 1.2, "at least η")
    span(images, -1.2, 1.2, -1.45, "at least η − 2(μ + ε)")
    span(codes, -0.8, 0.8, -1.45, "at least (η − 2(μ + ε)) / C")
    images.set_title("Images and their reconstructions")
    codes.set_title("Their codes")
    for axes in (images, codes):
        axes.set(xlim=(-4, 4), ylim=(-1.8, 1.9), aspect="equal")
        axes.set_axis_off()
    return figure


def kernel_autoencoders() -> Figure:
    rng, angles = np.random.default_rng(0), np.linspace(0, 1.3 * np.pi, 40)
    x = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.06, (40, 2))
    model = aelib.KernelAutoencoder(1, Gaussian(0.5), lambdas=1e-3, max_iter=500).fit(x)
    plane = np.stack(np.meshgrid(*[np.linspace(-1.4, 1.4, 80)] * 2), axis=-1)
    heights = model.transform(plane.reshape(-1, 2)).reshape(80, 80)
    codes = model.transform(x)
    look = {"c": codes[:, 0], "vmin": heights.min(), "vmax": heights.max(), "edgecolors": "k"}
    figure, (encoder, line, decoder) = style.panels(3, height=3.2)
    encoder.contourf(*plane.transpose(2, 0, 1), heights, 20, alpha=0.6)
    encoder.scatter(*x.T, **look)
    line.scatter(codes[:, 0], np.zeros(len(x)), **look, zorder=2)
    line.axhline(0, color=style.GREY, zorder=1)
    line.set(ylim=(-1, 1), box_aspect=1, title="Each point's code\nis one number")
    decoder.plot(*model.inverse_transform(np.linspace(min(codes), max(codes), 200)).T, "k")
    decoder.scatter(*x.T, **look, alpha=0.6)
    encoder.set(title="The encoder is a function\non the plane")
    decoder.set(title="The decoder is a curve\nthrough the data")
    for axes in (encoder, decoder):
        axes.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    for axes in (encoder, line, decoder):
        axes.set_axis_off()
    return figure


def lipschitz() -> Figure:
    layers = [keras.layers.Dense(2, "relu"), keras.layers.Dense(1, "sigmoid")]
    decoder = keras.Sequential([keras.Input((1,)), *layers])
    first, second = np.array([[2.0, -1.0]]), np.array([[2.0], [-3.0]])
    decoder.set_weights([first, np.zeros(2), second, np.zeros(1)])
    bounds = aelib.lipschitz_bounds(decoder)
    codes, data = np.linspace(-3, 3, 400)[:, None], np.array([[-2.5], [-1.6], [1.4], [2.4]])
    outputs = np.ravel(decoder(data))
    estimate = (outputs[2] - outputs[1]) / np.ptp(data[1:3])
    figure, (axes,) = style.panels(1, height=3.6)
    figure.set_figwidth(style.WIDTH)
    axes.plot(codes, np.ravel(decoder(codes)), "k", label="A decoder")
    axes.plot(data, outputs, "ko", label="Codes of data")
    axes.plot(data[1:3], outputs[1:3], "--", label=f"Steepest line between data: {estimate:.2f}")
    for slope, name, line in [
        (bounds.lower, "Steepest slope found", "-"),
        (bounds.product_of_norms, "Product of the layers' norms", ":"),
    ]:
        axes.plot([-0.5 / slope, 0.5 / slope], [0, 1], line, label=f"{name}: {slope:.2f}")
    axes.set(xlabel="Code", ylabel="Pixel that the decoder draws")
    axes.legend(loc="upper left")
    return figure


def occam() -> Figure:
    bits, training_loss = np.geomspace(100, 2e7, 60), 0.1
    figure, (axes,) = style.panels(1, height=3.6)
    figure.set_figwidth(style.WIDTH)
    for m, line in [(6_000, ":"), (60_000, "-"), (600_000, "--")]:
        bounds = [occam_bound(np.full(m, training_loss), round(b), 0.05) for b in bits]
        axes.plot(bits, bounds, line, label=f"{m:,} images")
    axes.axhline(training_loss, color=style.BLACK, linewidth=1, label="The training loss")
    dense = 32 * aelib.original_autoencoder("dense").count_params()
    for place, text in [(1000, "A tiny\nautoencoder"), (dense, "Epstein & Meir's\ndense network")]:
        axes.axvline(place, color=style.GREY, linewidth=1)
        axes.text(place / 1.15, 0.55, text, ha="right", size=11)
    axes.set(xscale="log", xlabel="Bits in the model's file", ylim=(0, 1.05))
    axes.set_ylabel("Bound on the loss on new images")
    style.shared_legend(figure, 4)
    return figure


if __name__ == "__main__":
    style.use_style()
    for draw in (margin_loss, generalization, clustering, kernel_autoencoders, lipschitz, occam):
        Path(__file__).with_name(f"{draw.__name__}.png").write_bytes(style.to_png(draw()))
