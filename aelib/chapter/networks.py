"""The networks of a figure, for the reader: described on the page, and saved if they ask."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

import keras

from aelib.chapter.page import Chapter
from aelib.chapter.protocol import Protocol, Run
from aelib.chapter.text import counted, plain
from aelib.models import published

_SHOWN = ("units", "filters", "kernel_size", "pool_size", "target_shape", "offset", "activation")


def show_networks(chapter: Chapter, protocol: Protocol, runs: Sequence[Run]) -> None:
    """Describe each distinct network once, from the Keras model itself."""
    if protocol.model:
        path = Path(protocol.model).expanduser()
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        use = "trained from fresh weights" if protocol.trains else "measured as it is"
        notes = [f"A model of your own, {use}."]
        if not protocol.trains and any(run.data.split_at_random for run in runs):
            notes.append(
                "The test part was drawn at random from your file. If the model was trained on "
                "that, these are training errors; give other data as test_file in read_options."
            )
        chapter.record_data(SimpleNamespace(name=path.name, checksum=checksum, notes=notes))
    for run in {(run.data.name, run.model.count_params()): run for run in runs}.values():
        model, recipe = run.model, run.job.recipe
        lines = [
            f"**{plain(run.title)}**, {run.labels['pixels']} pixels: "
            f"{plain(run.labels['architecture'])}, with {model.count_params():,} parameters.\n"
        ]
        halves = [model] if protocol.model else model.layers
        lines += [f"- {plain(half.name)}: {' → '.join(_layers(half))}" for half in halves]
        if run.published_seeds:
            lines.append(f"- {_published(run)}")
        elif protocol.trains:
            length = counted(recipe.epochs, "epoch")
            length = f"the steps of {length} of the whole set" if recipe.steps else length
            lines.append(
                f"- fitted with `{recipe.loss}` and `{recipe.optimizer}` at a {recipe.schedule} "
                f"rate of {recipe.learning_rate:g}, for {length}, in batches of {recipe.batch_size}"
                + f", and measured after epoch {run.epoch}"
                * (run.epoch != recipe.epochs)
            )
        chapter.say("\n".join(lines))


def save_runs(chapter: Chapter, runs: Sequence[Run]) -> None:
    """Call :meth:`Chapter.save_network` for each run, with a name that is made of its labels."""
    for run in runs:
        labels = {key: value for key, value in run.labels.items() if key != "fraction"}
        words = [
            value if isinstance(value, str) else f"{key}{value}" for key, value in labels.items()
        ]
        part = "-".join([*words, f"code{run.network.code_dim}"])
        chapter.save_network(run.model, run.data, part, rows=run.job.rows)


def _published(run: Run) -> str:
    record = published.records()[run.labels["architecture"]]
    matched = ", where they best match the paper's Table 1" * record["epoch_found_by_matching"]
    return (
        f"**the weights that come with aelib**, so nothing is trained here. We fitted them to all "
        f"{record['training_images']:,} training images of {record['data']} in batches of "
        f"{record['batch_size']}, and rounded them to float16 after epoch {run.epoch}{matched}"
    )


def _layers(model: keras.Model) -> Iterator[str]:
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            yield from _layers(layer)
        elif not isinstance(layer, keras.layers.InputLayer):
            config = layer.get_config()
            shown = [repr(config[name]) for name in _SHOWN if name in config]
            shown += ["use_bias=False"] * (config.get("use_bias") is False)
            yield f"`{type(layer).__name__}({', '.join(shown)})`"
