import numpy as np
import pandas as pd
import pytest

from aelib import InputError, load_dataset, load_molecules


@pytest.fixture
def vectors(tmp_path):
    np.save(path := tmp_path / "export_final_v2.npy", np.random.default_rng(0).random((20, 3)))
    return path


def test_data_take_the_name_that_the_reader_chooses(vectors):
    assert load_dataset(vectors).name == "export_final_v2.npy"
    assert load_dataset(vectors, name="Pump sensors").name == "Pump sensors"
    assert load_molecules(pd.DataFrame({"smiles": ["CCO", "CCN"]}), name="Ours").name == "Ours"


@pytest.mark.parametrize("name", ["MNIST", "SVHN, grey", "NCI-60", " ", "two\nlines", 3])
def test_a_name_that_would_mislead_is_refused(vectors, name):
    with pytest.raises(InputError, match="name must be a line of text"):
        load_dataset(vectors, name=name)
