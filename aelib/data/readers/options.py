"""The keys of a notebook's ``read_options``."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from aelib.data.readers.wording import quoted
from aelib.errors import InputError, suggestion

Positive = Annotated[int, Field(gt=0, strict=True)]
Column = str | Annotated[int, Field(strict=True)]


def _as_list(value: object) -> object:
    if value is False or isinstance(value, str) and value.lower() == "none":
        return []
    return [value] if isinstance(value, str | int) else value


Columns = Annotated[list[Column], BeforeValidator(_as_list)]


def _option(expected: str, default: object = None, **limits: Any) -> Any:
    return Field(default, description=expected, **limits)


class TableOptions(BaseModel):
    """Options for any delimited text. ``None`` leaves the decision to the reader."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str | None = _option(
        "a line of text that does not start with MNIST, SVHN or NCI-60", pattern=r"^.*\S.*$"
    )
    delimiter: str | None = _option("one character, or tab", pattern=r'^(tab|[^"\r\n\w])$')
    decimal: Literal[".", ","] | None = _option("'.' or ','")
    encoding: str | None = _option("the name of a text encoding, such as cp1252")
    header: bool | None = _option("true or false")
    skip_rows: int | None = _option("the number of rows above the table", ge=0)
    skip_footer: int | None = _option("the number of rows below the table", ge=0)
    ignore_columns: Columns | None = _option("a list of column names or numbers")
    drop_missing: bool = _option("true or false", False)

    @field_validator("name")
    @classmethod
    def _is_not_built_in(cls, name: str | None) -> str | None:
        # The notebooks hold data of these names against the sources' printed values.
        if name and name.startswith(("MNIST", "SVHN", "NCI-60")):
            raise ValueError(name)
        return name

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            key, known = str(error.errors()[0]["loc"][0]), cls.model_fields
        if key not in known:
            raise InputError(f"read_options has no key {quoted(key)}: {suggestion(key, known)}")
        expected = known[key].description
        raise InputError(f"In read_options, {key} must be {expected}, not {quoted(given[key])}.")


class DatasetOptions(TableOptions):
    """Options for images and vectors."""

    label_column: Columns | None = _option("a column, a list of columns, or none")
    labels_file: Path | None = _option("the path of a file of labels")
    test_file: Path | None = _option("the path of the test part")
    test_labels_file: Path | None = _option("the path of a file of labels")
    sheet: str | Positive | None = _option("a sheet's name, or its number from 1")
    x_key: str | None = _option("the name of an array")
    y_key: str | None = _option("the name of an array, or none")
    scale: (
        Literal["range", "columns"] | Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
    ) = _option("a positive number to divide by, or range, or columns")
    image_shape: tuple[Positive, Positive] | tuple[Positive, Positive, Literal[1, 3]] | None = (
        _option("[height, width] or [height, width, 3]")
    )
    transpose: bool = _option("true or false", False)
    colour: bool = _option("true or false", False)
    test_fraction: float = _option("a number between 0 and 1", 0.2, gt=0, lt=1)
    split_seed: int = _option("a whole number, 0 or more", 0, ge=0)


class MoleculeOptions(TableOptions):
    """Options for molecules."""

    smiles_column: Column | None = _option("a column's name or number")
    activity_columns: Columns | None = _option("a list of column names or numbers")
