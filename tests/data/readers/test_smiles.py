"""Lists and tables of molecules."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aelib.data.readers import read_molecule_table
from aelib.errors import InputError

SMILES = ["C#N", "c1ccccc1", "F/C=C\\F", "[Na+].[Cl-]", "C[C@H](N)C(=O)O", "N"]
NAMES = ["cyanide", "benzene", "1,2-difluoroethene", "table salt", "alanine", "ammonia"]
ACTIVITY = [4.5, -5.25, 1234.5, 7.0, 0.001, 6.0]


@pytest.fixture
def read(tmp_path):
    def read(text, name="m.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_molecule_table(tmp_path / name, **options)

    return read


@settings(max_examples=60)
@given(
    columns=st.permutations(["Canonical_SMILES", "name", "pIC50"]),
    separator=st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Assay 7\n\n"]),
    layout=st.sampled_from([{"index": False}, {"index": True}, {"index": False, "header": False}]),
)
def test_any_layout_gives_the_same_molecules(
    tmp_path_factory, columns, separator, encoding, title, layout
):
    frame = pd.DataFrame({"Canonical_SMILES": SMILES, "name": NAMES, "pIC50": ACTIVITY})[columns]
    path = tmp_path_factory.mktemp("molecules") / "M.CSV"
    text = title + frame.to_csv(sep=separator[0], decimal=separator[1], **layout)
    path.write_text(text, encoding=encoding, newline="\r\n")
    table = read_molecule_table(path)
    assert table.smiles == SMILES
    assert table.activities.to_numpy().tolist() == [[value] for value in ACTIVITY]


@pytest.mark.parametrize("top", ["", "SMILES Name\n", "smiles\n", "# my list\n\n"])
@pytest.mark.parametrize("line", ["{0}\n", "{0} {1}\n", "{0}\t{2}\n\n"])
def test_smi_lists(read, top, line):
    rows = (line.format(*row) for row in zip(SMILES, NAMES, range(6), strict=True))
    table = read(top + "".join(rows), "m.SMI")
    assert table.smiles == SMILES and table.activities is None


def test_a_smi_file_with_named_columns_has_activities(read):
    table = read("SMILES Name logP\nCCO ethanol -0.3\nCC ethane 1.8\n", "m.smi")
    assert table.activities.to_dict("list") == {"logP": [-0.3, 1.8]}


def test_one_typographic_minus_does_not_change_the_encoding(read):
    table = read("smiles,a\n" + "".join(f"{smiles},1\n" for smiles in SMILES) + "CC,\u22120.8\n")
    assert table.activities["a"].tolist() == [1] * 6 + [-0.8]


def test_one_column(read):
    assert read("\n".join(["smiles", *SMILES])).smiles == read("\n".join(SMILES)).smiles == SMILES


def test_identifiers_are_not_activities_and_columns_can_be_chosen(read):
    text = "CID,smiles,mass,IC50\n7,CCO,46,1.5\n9,CC,30,2\n"
    assert list(read(text).activities) == ["mass", "IC50"]
    assert list(read(text, activity_columns="ic50").activities) == ["IC50"]
    assert read(text, activity_columns=[]).activities is None


@pytest.mark.parametrize("name", ["num", "No", "Nr.", "#", "rank"])
def test_a_running_number_is_not_an_activity(read, name):
    rows = "".join(f"CCO,{i + 1},{i % 2}\n" for i in range(12))
    table = read(f"structure,{name},p_np\n{rows}")
    assert table.activities.to_dict("list") == {"p_np": [0, 1] * 6}


def test_missing_values_are_reported_or_dropped_on_request(read):
    text = "smiles,a\nCCO,1\nCC,\n,2\nCN,3\n"
    with pytest.raises(
        InputError, match=r"row 3, column 2 \('a'\) has no value.* drop_missing.* activity_columns"
    ):
        read(text)
    table = read(text, drop_missing=True)
    assert table.smiles == ["CCO", "CN"] and table.activities["a"].tolist() == [1, 3]
    assert "Dropped 2 rows with a missing value: 3 and 4." in table.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Name,SMILES,pIC50\n", "header but no data"),
        ("a,b\n1,2\n", "no column holds SMILES; set smiles_column"),
        ("smiles_a,smiles_b\nCC,CO\n", "could each hold the SMILES"),
        ("smiles,a\nCC,1\nCO,>10\nCN,2\n", "row 3, column 2 .* '>10'"),
        ("CCO,>10\nCCN,4.5\nCCC,5.5\n", "row 1, column 2 .*'>10'"),
        ("CCO,ND,ND\nCCN,4.5,1\nCCC,5.5,2\n", "row 1, column 2 .*'ND'"),
        ("".join(f"{7919 * i % 5003 + 2000},CCO,0.5\n" for i in range(12)), "1 .* identifier"),
    ],
)
def test_bad_tables(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_real_tables(shared):
    table = read_molecule_table(shared / "data/massbank_compounds.csv.gz", activity_columns=[])
    assert len(table.smiles) == 6563
