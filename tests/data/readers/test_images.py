"""Folders of images."""

import numpy as np
import pytest
from PIL import Image

from aelib.data.readers import read_dataset
from aelib.errors import InputError

X = np.random.default_rng(0).integers(0, 256, (12, 6, 5), dtype=np.uint8)
Y = np.arange(12) // 6


def write(folder, classes=("cat", "dog"), suffix=".png", convert=lambda image: image):
    for i, (pixels, label) in enumerate(zip(X, Y, strict=True)):
        (folder / classes[label]).mkdir(parents=True, exist_ok=True)
        convert(Image.fromarray(pixels)).save(folder / classes[label] / f"img{i}{suffix}")
    return folder


@pytest.fixture
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.npz"
    np.savez(path, x=X, y=Y)
    return read_dataset(path)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"classes": ("0", "1"), "suffix": ".BMP"},
        {"suffix": ".tif"},
        {"convert": lambda image: image.convert("RGB")},
        {"convert": lambda image: image.convert("RGBA")},
        {"convert": lambda image: image.convert("P")},
        {"convert": lambda image: Image.fromarray(np.asarray(image, np.uint16) * 257)},
    ],
)
def test_every_form_gives_the_arrays_of_the_clean_file(tmp_path, clean, form):
    data = read_dataset(write(tmp_path, **form))
    assert data.checksum == clean.checksum and data.image_shape == (6, 5)


def test_stray_files_are_skipped_and_named(tmp_path, clean):
    folder = write(tmp_path / "unpacked")
    for name in ("README.txt", "cat/Thumbs.db", "cat/._img0.png", ".DS_Store"):
        (folder / name).write_text("litter")
    Image.new("L", (40, 40)).save(folder / "preview.png")
    (folder / "empty").mkdir()
    for path in (folder, tmp_path):
        data = read_dataset(path)
        assert data.checksum == clean.checksum
        assert any("3 stray files" in note and "preview.png" in note for note in data.notes)


def test_train_and_test_folders_share_their_class_numbers(tmp_path):
    write(tmp_path / "Train")
    write(tmp_path / "test", classes=("dog", "dog"))
    data = read_dataset(tmp_path)
    assert sorted(data.y_train) == list(Y) != list(data.y_train) and set(data.y_test) == {1}
    assert (data.y_train == 0).tolist() == np.isin(
        (data.x_train.sum(1) * 255).round(), X[:6].sum((1, 2))
    ).tolist()


def test_a_flat_folder_has_no_labels(tmp_path):
    data = read_dataset(write(tmp_path, classes=(".", ".")), colour=True)
    assert data.y_train is None and data.image_shape == (6, 5, 3)


def test_mixed_sizes_need_image_shape(tmp_path):
    Image.new("L", (9, 7), 51).save(write(tmp_path) / "dog" / "large.png")
    with pytest.raises(InputError, match="'dog/large.png': it is 7 high and 9 wide.* image_shape"):
        read_dataset(tmp_path)
    data = read_dataset(tmp_path, image_shape=[6, 5])
    assert np.isclose(np.vstack([data.x_train, data.x_test]), 0.2).all(axis=1).sum() == 1
    assert "Resized to 6 by 5: 1 image." in data.notes


def test_a_damaged_image_is_named(tmp_path):
    damaged = write(tmp_path) / "cat" / "img3.png"
    damaged.write_bytes(damaged.read_bytes()[:60])
    with pytest.raises(InputError, match="'cat/img3.png': it is cut off"):
        read_dataset(tmp_path)


def test_a_folder_without_images(tmp_path):
    with pytest.raises(InputError, match="holds no PNG"):
        read_dataset(tmp_path)


def rows_of(data):
    order = np.random.default_rng(0).permutation(len(X))
    return np.vstack([data.x_test, data.x_train])[order.argsort()].reshape(X.shape) * 255


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_fewer_bits_in_a_16_bit_file_fill_the_range(tmp_path, clean, bits):
    def deepen(image):
        return Image.fromarray((np.asarray(image) / 255 * (2**bits - 1)).round().astype(np.uint16))

    data = read_dataset(write(tmp_path, suffix=".tif", convert=deepen))
    assert data.checksum == clean.checksum
    assert f"with {2**bits - 1:,} for white" in " ".join(data.notes)


def test_one_white_serves_the_whole_folder(tmp_path):
    for name, level in (("dim", 819), ("lit", 4095)):
        Image.fromarray(np.full((2, 2), level, np.uint16)).save(tmp_path / f"{name}.png")
    data = read_dataset(tmp_path)
    assert sorted([data.x_train[0, 0], data.x_test[0, 0]]) == pytest.approx([0.2, 1])


@pytest.mark.parametrize("pixel", [np.int32(-1000), np.int32(70_000), np.float32(0.5)])
def test_pixels_that_would_be_clipped_are_refused(tmp_path, pixel):
    write(tmp_path, suffix=".tif", convert=lambda _: Image.fromarray(np.full((2, 2), pixel)))
    with pytest.raises(InputError, match="img0.tif': its pixels are not whole numbers of 16 bits"):
        read_dataset(tmp_path)


def test_masks_of_0_and_1_are_not_black(tmp_path):
    data = read_dataset(write(tmp_path, convert=lambda image: image.point(lambda v: v // 128)))
    np.testing.assert_array_equal(rows_of(data), X // 128 * 255)


@pytest.mark.parametrize(("ink", "expected"), [(255, X), (0, 255 - X)])
def test_a_transparent_ground_contrasts_with_the_ink(tmp_path, ink, expected):
    def drawn(opacity):
        return Image.merge("LA", [Image.new("L", opacity.size, ink), opacity]).convert("RGBA")

    data = read_dataset(write(tmp_path, convert=drawn))
    np.testing.assert_allclose(rows_of(data), expected, atol=1e-4)


def test_image_shape_is_that_of_the_transposed_images(tmp_path, clean):
    write(tmp_path, convert=lambda image: image.transpose(Image.Transpose.TRANSPOSE))
    assert read_dataset(tmp_path, transpose=True, image_shape=[6, 5]).checksum == clean.checksum


def test_a_link_in_a_circle_is_refused(tmp_path):
    (write(tmp_path) / "cat" / "again").symlink_to(tmp_path)
    with pytest.raises(InputError, match="in a circle"):
        read_dataset(tmp_path)
