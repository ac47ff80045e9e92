"""NumPy, IDX and MATLAB files."""

import gzip
import io
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from aelib.data.readers import read_dataset
from aelib.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.integers(0, 256, (20, 6, 5), dtype=np.uint8)
Y = np.arange(20) % 3
COLOUR = RNG.integers(0, 256, (10, 32, 32, 3), dtype=np.uint8)
GREY = np.stack([Image.fromarray(image).convert("L") for image in COLOUR]).reshape(10, -1)


def idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def saved(save, *args, **arrays):
    buffer = io.BytesIO()
    save(buffer, *args, **arrays)
    return buffer.getvalue()


def assert_is_sample(data):
    np.testing.assert_allclose(data.x_train * 255, X[:15].reshape(15, -1), atol=1e-4)
    np.testing.assert_allclose(data.x_test * 255, X[15:].reshape(5, -1), atol=1e-4)
    assert [*data.y_train, *data.y_test] == list(Y)
    assert data.image_shape == (6, 5) and data.x_train.dtype == np.float32


@settings(max_examples=60)
@given(
    values=st.sampled_from([X, X.astype(int), X.astype(">f4"), X / 255, np.asfortranarray(X)]),
    channels=st.sampled_from(
        [
            lambda x: x,
            lambda x: x[..., None],
            lambda x: x[:, None],
            lambda x: np.stack([x] * 3, axis=3),
            lambda x: np.stack([x] * 3, axis=1),
        ]
    ),
    y=st.sampled_from(
        [
            Y,
            Y[:, None],
            Y.astype(float),
            np.eye(3)[Y],
            np.array(list("abc"))[Y],
            Y.astype("S"),
            Y - 1,
        ]
    ),
    keys=st.sampled_from(
        [
            ("x_train", "y_train", "x_test", "y_test"),
            ("X_train", "Y_train", "X_test", "Y_test"),
            ("train_images", "train_labels", "test_images", "test_labels"),
        ]
    ),
    save=st.sampled_from([np.savez, np.savez_compressed]),
)
def test_any_form_of_an_archive_gives_the_same_arrays(
    tmp_path_factory, values, channels, y, keys, save
):
    x, path = channels(values), tmp_path_factory.mktemp("npz") / "D.NPZ"
    path.write_bytes(saved(save, **dict(zip(keys, (x[:15], y[:15], x[15:], y[15:]), strict=True))))
    assert_is_sample(read_dataset(path))


def test_plain_keys_npy_and_chosen_keys_agree(tmp_path):
    np.savez(tmp_path / "plain.npz", x=X, y=Y)
    np.savez(tmp_path / "unnamed.npz", X, Y)
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    plain = read_dataset(tmp_path / "plain.npz")
    assert len(plain.x_test) == 4 and plain.name == "plain.npz"
    assert read_dataset(tmp_path / "x.npy").y_train is None
    with pytest.raises(InputError, match="'arr_0' and 'arr_1'.* x_key"):
        read_dataset(tmp_path / "unnamed.npz")
    for other in (
        read_dataset(tmp_path / "x.npy", labels_file=tmp_path / "y.npy"),
        read_dataset(tmp_path / "unnamed.npz", x_key="arr_0", y_key="arr_1"),
    ):
        assert other.checksum == plain.checksum


@pytest.mark.parametrize("suffix", ["-idx{}-ubyte", ".idx{}-ubyte", "-idx{}-ubyte.GZ"])
def test_idx_finds_its_labels_and_its_test_part(tmp_path, suffix):
    pack = gzip.compress if suffix.endswith("GZ") else bytes
    for part, rows in (("train", slice(15)), ("t10k", slice(15, None))):
        (tmp_path / f"{part}-images{suffix.format(3)}").write_bytes(pack(idx(X[rows])))
        (tmp_path / f"{part}-labels{suffix.format(1)}").write_bytes(pack(idx(Y[rows])))
    assert_is_sample(read_dataset(tmp_path))
    assert_is_sample(read_dataset(tmp_path / f"train-images{suffix.format(3)}"))


def test_svhn_style_files(tmp_path):
    digits = np.arange(1, 11)[:, None]
    savemat(tmp_path / "train_32x32.mat", {"X": np.moveaxis(COLOUR, 0, 3), "y": digits})
    savemat(tmp_path / "test_32x32.mat", {"X": np.moveaxis(COLOUR[7:], 0, 3), "y": digits[7:]})
    data = read_dataset(tmp_path / "train_32x32.mat")
    np.testing.assert_allclose(data.x_train * 255, GREY, atol=1e-4)
    np.testing.assert_allclose(data.x_test * 255, GREY[7:], atol=1e-4)
    assert data.y_train.tolist() == [*range(1, 10), 0] and data.y_test.tolist() == [8, 9, 0]
    in_colour = read_dataset(tmp_path / "train_32x32.mat", colour=True)
    assert in_colour.image_shape == (32, 32, 3)
    np.testing.assert_allclose(in_colour.x_train * 255, COLOUR.reshape(10, -1), atol=1e-4)


@pytest.mark.parametrize("version", ["4", "5"])
@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_sparse_and_old_mat_files(tmp_path, version, store):
    x = X.reshape(20, -1) / 255
    np.savez(tmp_path / "clean.npz", x=x, y=Y)
    savemat(tmp_path / "d.mat", {"fea": store(x), "gnd": Y[:, None] * 1.0}, format=version)
    assert (
        read_dataset(tmp_path / "d.mat").checksum == read_dataset(tmp_path / "clean.npz").checksum
    )


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (sparse.csc_array(np.eye(20)), "'documents' and 'groups'.* x_key"),
        (np.array([X[0], X[1, :2]], dtype=object), "no numeric matrix"),
    ],
)
def test_the_labels_of_a_mat_file_are_not_taken_for_its_data(tmp_path, documents, message):
    savemat(tmp_path / "d.mat", {"documents": documents, "groups": Y[:, None]})
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / "d.mat")


def test_a_sparse_matrix_is_measured_as_it_will_be_when_dense(tmp_path):
    savemat(tmp_path / "d.mat", {"X": sparse.csc_array((10**6, 10**4))})
    with pytest.raises(InputError, match="8 GiB"):
        read_dataset(tmp_path / "d.mat")


def test_transpose_turns_emnist_and_matlabs_faces_upright(tmp_path):
    turned = X.swapaxes(1, 2)
    for part, rows in (("train", slice(15)), ("test", slice(15, None))):
        (tmp_path / f"emnist-{part}-images-idx3-ubyte").write_bytes(idx(turned[rows]))
        (tmp_path / f"emnist-{part}-labels-idx1-ubyte").write_bytes(idx(Y[rows]))
        faces = {"fea": turned[rows].reshape(-1, 30), "gnd": Y[rows, None]}
        savemat(tmp_path / f"{part}.mat", faces)
    assert_is_sample(read_dataset(tmp_path, transpose=True))
    assert_is_sample(read_dataset(tmp_path / "train.mat", transpose=True, image_shape=[6, 5]))
    with pytest.raises(InputError, match="transpose needs images; set image_shape"):
        read_dataset(tmp_path / "train.mat", transpose=True)


def test_two_spellings_of_an_accent_are_one_class(tmp_path):
    np.savez(tmp_path / "d.npz", x=X, y=np.array(["caf\u00e9", "cafe\u0301", "tea"])[Y])
    assert np.bincount(
        read_dataset(tmp_path / "d.npz", test_file=tmp_path / "d.npz").y_test
    ).tolist() == [14, 6]


def test_colour_gives_the_same_grey_from_either_range(tmp_path):
    np.save(tmp_path / "bytes.npy", COLOUR)
    np.save(tmp_path / "unit.npy", COLOUR / np.float32(255))
    first, second = (read_dataset(tmp_path / name) for name in ("bytes.npy", "unit.npy"))
    np.testing.assert_allclose(first.x_train, second.x_train, atol=1e-7)


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


@pytest.mark.parametrize("name", ["d.npy", "d.npz", "d.pkl", "renamed.npy"])
def test_pickles_are_never_loaded(tmp_path, name):
    objects = np.array([Trap(tmp_path / "ran")])
    content = {"d.npy": saved(np.save, objects), "d.npz": saved(np.savez, x=objects)}
    (tmp_path / name).write_bytes(content.get(name) or pickle.dumps(objects))
    with pytest.raises(InputError, match="could run code"):
        read_dataset(tmp_path / name)
    assert not (tmp_path / "ran").exists()


WHOLE = {
    "d.npy": saved(np.save, X),
    "d.npz": saved(np.savez_compressed, x=X, y=Y),
    "d-idx3-ubyte": idx(X),
    "d-idx3-ubyte.gz": gzip.compress(idx(X)),
    "d.mat": saved(savemat, {"X": X}),
    "v4.mat": saved(savemat, {"X": X[:, 0]}, format="4"),
}


@settings(max_examples=120)
@given(name=st.sampled_from(sorted(WHOLE)), share=st.floats(0, 0.999))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, name, share):
    path = tmp_path_factory.mktemp("cut") / name
    path.write_bytes(WHOLE[name][: int(share * len(WHOLE[name]))])
    with pytest.raises(InputError, match=f"^Cannot read '{name}': [^\n]*$"):
        read_dataset(path)


@settings(max_examples=120)
@given(name=st.sampled_from(["d.npz", "d-idx3-ubyte.gz"]), place=st.integers(0, 10**4))
def test_a_changed_byte_in_a_checksummed_file_never_changes_the_data(tmp_path_factory, name, place):
    path, content = tmp_path_factory.mktemp("flip") / name, bytearray(WHOLE[name])
    path.write_bytes(content)
    expected = read_dataset(path).x_train
    content[place % len(content)] ^= 0x55
    path.write_bytes(content)
    try:
        np.testing.assert_array_equal(read_dataset(path).x_train, expected)
    except InputError as error:
        assert str(error).startswith("Cannot read")


@pytest.mark.parametrize(
    ("shape", "message"),
    [((10**7, 2), "5,000,000 rows"), ((2, 10**6), "200,000"), ((10**6, 10**4), "8 GiB")],
)
def test_a_header_past_a_limit_is_refused_before_any_value_is_read(tmp_path, shape, message):
    header = saved(
        np.lib.format.write_array_header_1_0,
        {"descr": "|u1", "fortran_order": False, "shape": shape},
    )
    (tmp_path / "d.npy").write_bytes(header)
    (tmp_path / "d.idx").write_bytes(struct.pack(">HBB2I", 0, 8, 2, *shape))
    with zipfile.ZipFile(tmp_path / "d.npz", "w") as archive:
        archive.writestr("x.npy", header)
    for name in ("d.npy", "d.idx", "d.npz"):
        with pytest.raises(InputError, match=message):
            read_dataset(tmp_path / name)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": Y}, "one vector or image per row"),
        ({"x": X[:0]}, "no examples"),
        ({"x": X.astype(str)}, "real numbers"),
        ({"x": X * 1j}, "real numbers"),
        ({"x": np.zeros((4, 5, 5, 7))}, "1 or 3 channels"),
        ({"x": X, "y": Y[:5]}, "20 examples, but 5 labels"),
        ({"x": X, "y": X}, "one per example"),
        ({"x": np.where(np.arange(12).reshape(4, 3) == 7, np.nan, 0)}, "row 3, column 2 is nan"),
        ({"x": X, "y": np.where(Y == 2, np.nan, Y)}, "row 3 has no label"),
        ({"x_train": X, "x_test": X[:, :3]}, r"shape \(6, 5\), but test ones \(3, 5\)"),
        ({"x_train": X, "x_test": X / 255}, "scale them alike"),
        ({"x": X - 128.0}, "set scale"),
    ],
)
def test_wrong_types_and_shapes(tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / "d.npz")


def test_unknown_and_absent_files(tmp_path):
    (tmp_path / "d.json").write_text("[]")
    with pytest.raises(InputError, match="'.json' is not a format"):
        read_dataset(tmp_path / "d.json")
    with pytest.raises(InputError, match="no file or folder"):
        read_dataset(tmp_path / "absent.csv")
