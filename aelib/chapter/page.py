"""A running notebook: what it was asked, what it shows, and the record that it leaves."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure
from matplotlib.text import Text

from aelib import sources
from aelib.chapter import bounds, claims, evidence, log_noise, stored, style
from aelib.chapter.as_read import first_images
from aelib.chapter.parameters import OPERATIONAL, check_parameters, declarations, injected_names
from aelib.chapter.support import support
from aelib.chapter.tables import to_csv, to_html, to_latex
from aelib.chapter.text import plain
from aelib.data.dataset import Dataset
from aelib.data.load import load_dataset
from aelib.data.preprocessing import BUILT_IN, is_rounded, rounded
from aelib.errors import InputError
from aelib.jobs import sweep
from aelib.sources import tree_of
from aelib.storage import atomic_path, write_text
from aelib.theory.losses import l2_errors, margin_loss


class Chapter:
    """Checks the parameters in a notebook's ``namespace``, then shows and saves its results.

    ``rules`` gives a pydantic type to any parameter that the usual rules do not fit. Beside its
    figures and tables, the notebook leaves ``NAME.json``: parameters, data checksums and claims.
    """

    def __init__(
        self, name: str, namespace: Mapping[str, Any], rules: Mapping[str, Any] | None = None
    ) -> None:
        log_noise.hide()
        self.name, rules = name, rules or {}
        self._history = history = namespace.get("In", [])  # it grows as further cells run
        shipped = declarations(sources.parameters_cell(name))
        # A reader's own copy of the notebook may declare other parameters than ours.
        own_cells = [cell for cell in history if "\noutput_dir: str = " in cell]
        declared = _declarations_or(shipped, own_cells)
        injected = injected_names(history)
        given = {key: namespace[key] for key in [*injected, *declared]}
        edited = [key for key in given if key in shipped and given[key] != shipped[key].default]
        values = check_parameters(given, declared, rules, [*injected, *edited])
        self.parameters = SimpleNamespace(**values)
        self._settings = _settings_in(values)
        self._earlier_settings: list[dict[str, Any]] = []
        profiles = {"paper": {}, "quick": sources.quick_overrides(name)} if shipped else {}
        self.profile = next(
            (
                profile
                for profile, overrides in profiles.items()
                if _settings_in(check_parameters(overrides, shipped, rules)) == self._settings
            ),
            "custom",
        )
        self._folder = Path(values["output_dir"]).expanduser()
        self._data: dict[str, str] = {}
        self._claims: dict[str, dict[str, Any]] = {}
        self._baselines: list[Mapping[Any, Any]] = []
        self._untested = ""
        self._landmarks: dict[str, dict[str, Any]] = {}
        self._table_numbers: dict[str, int] = {}
        self._network_parts: dict[str, str] = {}
        self._write_record()
        sweep.use_workers(values.get("workers", 0), values.get("scheduler", ""))
        style.use_style()
        self.say(f"*Profile: **{self.profile}**. {_PROFILE_MEANING[self.profile]}*")

    def datasets(self, *, labels: bool = False) -> list[Dataset]:
        """Load the parameter ``datasets``, clipped to [0, 1]. ``labels`` refuses any without."""
        options = getattr(self.parameters, "read_options", {})
        loaded = [load_dataset(name, **options).clipped() for name in self.parameters.datasets]
        as_it_is = getattr(self.parameters, "retrain", True) is False and self.parameters.model
        if as_it_is and any(data.split_at_random for data in loaded):
            self._untested = "Nothing is judged, because your model may have seen the test part."
        names = [data.name for data in loaded]
        for data in loaded:
            if names.count(data.name) > 1:
                raise InputError(f"Two data sets are both called {data.name}: rename one.")
            if labels and (data.y_train is None or data.y_test is None):
                raise InputError(f"{self.name} needs labels, and {data.name} has none.")
            if labels and data.n_test_classes < 2:
                raise InputError(f"{self.name} needs two classes in the test part of {data.name}.")
        for data in loaded:
            (m, n_entries), n_test = data.x_train.shape, len(data.x_test)
            self.record_data(data, f"{m:,} training and {n_test:,} test rows of {n_entries:,}.")
            if data.image_shape and data.name not in BUILT_IN:
                rounds = is_rounded(getattr(self.parameters, "pixels", "grey"), data)
                state = "rounded to 0 or 1" if rounds else "as they were read"
                self.figure(
                    first_images(rounded(data) if rounds else data),
                    f"as_read_{names.index(data.name) + 1}",
                    caption=f"The first training images, {state}. If they lie on their "
                    "side, set `transpose` in `read_options`.",
                    alt="A row of training images, above their labels.",
                )
        return loaded

    def record_data(self, data: Any, size: str = "") -> None:
        """Name the data on the page and keep its checksum. It has a name, checksum and notes."""
        self._data[data.name] = data.checksum
        self.say(f"*Data:* **{plain(data.name)}**. {plain(' '.join([size, *data.notes]))}")
        self._write_record()

    def record_baselines(self, table: pd.DataFrame) -> None:
        """Save the networks' errors beside their rivals', for :meth:`claim` to consult."""
        self.save(table, "baselines")
        self._baselines = [*table[table["dataset"].isin(self._data)].to_dict("records")]

    def say(self, markdown: str) -> None:
        """Print a finding. Pass any name from a reader's file through :func:`plain`."""
        display(Markdown(markdown))

    def table(self, frame: pd.DataFrame, *, caption: str = "") -> None:
        """Show a table, and write the Nth one as ``NAME-tableN.tex``, labelled ``tab:NAME-N``."""
        known = self._table_numbers  # a cell that is run again keeps its table's number
        names = [caption, list(frame), list(frame.index), list(frame.iloc[:, 0])]
        nth = known.setdefault(str(names), len(known) + 1)
        frame = bounds.outwards(frame)
        write_text(
            self._path(f"table{nth}", "tex"), to_latex(frame, caption, f"tab:{self.name}-{nth}")
        )
        display(HTML(to_html(frame, caption)))

    def save(self, frame: pd.DataFrame, part: str = "") -> None:
        """Write ``NAME.csv``, or ``NAME-part.csv``."""
        write_text(self._path(part, "csv"), to_csv(frame))
        self._write_record()

    def attach(self, content: bytes, part: str) -> None:
        """Write ``NAME-part.bin``."""
        with atomic_path(self._path(part, "bin")) as scratch:
            scratch.write_bytes(content)

    def save_network(
        self, model: Any, data: Dataset, part: str, *, rows: np.ndarray | None = None
    ) -> None:
        """If the parameter ``save_networks`` is true, write a Keras autoencoder and its errors.

        ``NAME-part.keras`` holds the model. ``NAME-part-errors.csv`` has a line for each test
        image, and for each of the training images that ``rows`` numbers, which by default is all.
        """
        if not getattr(self.parameters, "save_networks", False):
            return
        from aelib.inspection.on_rows import OnRows  # it loads TensorFlow

        safe = re.sub(r"[^\w-]+", "_", part)  # the part may hold the name of a reader's file
        while self._network_parts.setdefault(safe, part) != part:
            safe += "_"
        network, gamma = OnRows(model, data), getattr(self.parameters, "gamma1", None)
        tables = []
        for name, x, y, chosen in [
            ("training", data.x_train, data.y_train, slice(None) if rows is None else rows),
            ("test", data.x_test, data.y_test, slice(None)),
        ]:
            table = pd.DataFrame({"part": name, "row": range(len(x)), "label": y}).iloc[chosen]
            pair = x[chosen], network.reconstruct(x[chosen])
            loss = {} if gamma is None else {"margin_loss": margin_loss(*pair, gamma)}
            tables.append(table.assign(l2_error=l2_errors(*pair), **loss).sort_index())
        self.save(pd.concat(tables), f"{safe}-errors")
        with atomic_path(self._path(safe, "keras")) as scratch:
            model.save(scratch)

    def figure(self, figure: Figure, part: str = "", *, caption: str, alt: str) -> None:
        """Show a figure with its Markdown caption, and write ``NAME[-part].png`` and ``.pdf``."""
        for axes in figure.axes:
            axes.get_xticklabels(), axes.get_yticklabels()  # ticks have no text until asked
        for text in figure.findobj(Text):
            if any("$" in name and name in text.get_text() for name in self._data):
                text.set_parse_math(False)
        png = style.to_png(figure)
        for extension, content in (("png", png), ("pdf", style.to_pdf(figure))):
            with atomic_path(self._path(part, extension)) as scratch:
                scratch.write_bytes(content)
        plt.close(figure)
        display(Image(png, metadata={"alt": alt}))  # IPython 7 has no argument alt
        display(Markdown(caption), metadata={"aelib": "caption"})
        self._write_record()

    def claim(
        self,
        claim_id: str,
        cases: Sequence[claims.Case],
        *,
        statement: str,
        criterion: str,
        measure: str,
        control: claims.Control | None = None,
        rivals: Sequence[claims.Rival] = (),
        own: bool = False,
        check: str = "",
        upper_bound: bool = False,
        must_beat_constant: Sequence[str] = (),
    ) -> None:
        """Give a claim its two answers: whether it comes out, and whether it shows what it should.

        The ``cases`` decide the first, and the ``control`` and the ``rivals`` the second.
        ``measure`` says what the cases' means are, which are rounded up if each is an
        ``upper_bound``. An ``own`` claim is this book's and not a source's. For a consistency
        check, ``check`` says why it counts as no finding. Nothing is judged unless the networks
        of :meth:`record_baselines` beat a constant output in the columns ``must_beat_constant``.
        """
        self._notice_changes()
        if self.profile != "custom" and _is_edited(self.name, self._history):
            self.profile = "custom"
            self.say("*This is an edited copy of the notebook, so the settings are your own.*")
        answer, reason = support(cases, control, rivals)
        claim: dict[str, Any] = {
            "id": claim_id,
            "statement": statement,
            "criterion": f"{criterion} Reported: {measure.rstrip('.')}.",
            "verdict": claims.verdict(cases, own=own, comparable=self.profile == "paper"),
            "support": answer,
            "reason": reason,
            "notebook": self.name,
            "own": own,
            "check": check,
            "upper_bound": upper_bound,
            "cases": [asdict(case) for case in cases],
            "control": control and _as_stored(control),
            "rivals": [_as_stored(rival) for rival in rivals],
        }
        obstacle = self._untested or claims.obstacle(cases, self._baselines, must_beat_constant)
        self._claims[claim_id] = claim = claims.unjudged(claim, obstacle) if obstacle else claim
        self._write_record()
        outcome = f"**{claim['verdict'].capitalize()}**{evidence.undecided(claim)}"
        self.say(f"{statement} {outcome}. {plain(obstacle or evidence.weight(claim))}")
        if claim["cases"]:
            self.table(evidence.case_table(claim), caption=f"Criterion: {claim['criterion']}")
        if self.profile != "paper":
            self._say_published(claim_id)

    def _say_published(self, claim_id: str) -> None:
        for claim in stored.read_json(sources.PUBLISHED / "claims.json", "claims")["claims"]:
            if claim["id"] == claim_id:
                values = plain("; ".join(evidence.measurements(claim)))
                self.say(f"*Published, with the default settings:* {claim['verdict']}. {values}.")

    def landmark(self, quantity: str, *, paper: float, got: float) -> None:
        """Record a value of the paper's that even a quick run can be held against."""
        self._landmarks[quantity] = {"quantity": quantity, "paper": paper, "got": float(got)}
        self._write_record()

    def _notice_changes(self) -> None:
        """A later cell may have edited ``parameters``. Then the run is the reader's own."""
        now = _settings_in(vars(self.parameters))
        if now != self._settings:
            self._earlier_settings.append(self._settings)
            self._settings, self.profile = now, "custom"
            self.say("*A parameter has been changed, so from here on the settings are your own.*")

    def _path(self, part: str, extension: str) -> Path:
        return self._folder / f"{self.name}{'-' if part else ''}{part}.{extension}"

    def _write_record(self) -> None:
        self._notice_changes()
        record = {
            "format": stored.FORMAT,
            "profile": self.profile,
            "parameters": self._settings,
            "data": self._data,
            "cache": dict(sweep.usage),
            "cold_seconds": round(sweep.cold_seconds(), 1),
            "claims": list(self._claims.values()),
            "landmarks": list(self._landmarks.values()),
            "earlier_parameters": self._earlier_settings,
        }
        try:
            write_text(self._path("", "json"), json.dumps(record, indent=1, ensure_ascii=False))
        except OSError as error:
            raise InputError(f"Cannot write in {self._folder}: {error.strerror}.") from None


_PROFILE_MEANING = {
    "paper": "The full experiment, with the notebook's default parameters.",
    "quick": "A reduced run on embedded data. It is too small to judge a claim.",
    "custom": "Some parameters are your own, so each criterion is judged on your settings.",
}


def _as_stored(test: claims.Control | claims.Rival) -> dict[str, Any]:
    return {"name": test.name, "cases": [asdict(case) for case in test.cases]}


def _is_edited(name: str, history: Sequence[str]) -> bool:
    """Whether the running cell is not the book's, or one of the book's before it has not run."""
    if not history:
        return False
    cells = sources.read_notebook(sources.NOTEBOOKS / f"{name}.ipynb").cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    ours = [tree_of(c.source) for c in code if "parameters" not in c.metadata.get("tags", [])]
    ran = [tree_of(source) for source in history]
    return ran[-1] not in ours or not set(ours[: ours.index(ran[-1])]) <= set(ran)


def _settings_in(values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the settings, as the record stores them."""
    settings = {name: value for name, value in values.items() if name not in OPERATIONAL}
    return json.loads(json.dumps(settings, default=repr))


def _declarations_or(shipped: dict[str, Any], own_cells: list[str]) -> dict[str, Any]:
    try:
        return declarations(own_cells[-1]) if own_cells else shipped
    except (SyntaxError, ValueError):  # a default was edited into an expression
        return shipped
