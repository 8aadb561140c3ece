# SPDX-License-Identifier: MIT
"""Pictures as inputs, judged by Pillow."""

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image, ImageOps

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_STD = np.array([0.229, 0.224, 0.225])


@pytest.fixture
def pixels():
    """Noise, which shows aliasing, kept clear of the ends of the range, where filters clip."""
    return np.random.default_rng(0).integers(64, 192, (60, 90, 3), np.uint8)


@pytest.fixture
def png(pixels, tmp_path):
    Image.fromarray(pixels).save(tmp_path / "p.png")
    return tmp_path / "p.png"


@pytest.fixture
def as_bytes(first_output, identity):
    def run(picture, shape, *options):
        model = identity([1, *shape], TensorProto.UINT8)
        return first_output(model, "-i", picture, *options)[0].astype(int)

    return run


def test_float_rgb_defaults_to_imagenet(ane_run, first_output, identity, png, pixels):
    expected = ((pixels / 255 - IMAGENET_MEAN) / IMAGENET_STD)[None]
    nhwc, nchw = identity([1, 60, 90, 3]), identity(["n", 3, "h", "w"])
    np.testing.assert_allclose(first_output(nhwc, "-i", png), expected, atol=1e-6)
    np.testing.assert_allclose(
        first_output(nchw, "-i", png), expected.transpose(0, 3, 1, 2), atol=1e-6
    )
    np.testing.assert_allclose(
        first_output(nhwc, "-i", png, "--bgr"), expected[..., ::-1], atol=1e-6
    )
    assert "ImageNet" in ane_run(nhwc, "-i", png).stdout


@pytest.mark.parametrize("mean", [["10,20,30"], ["10", "20", "30"]])
def test_given_normalisation(first_output, identity, png, pixels, mean):
    options = ["--std", 2, "--pixel-max", 255, "--mean", *mean]
    got = first_output(*options, identity([60, 90, 3]), "-i", png)
    np.testing.assert_allclose(got, (pixels.astype(int) - [10, 20, 30]) / 2, atol=1e-4)


def test_grey(first_output, identity, as_bytes, pixels, tmp_path):
    grey, path = pixels[..., 0], tmp_path / "grey.png"
    Image.fromarray(grey).save(path)
    got = first_output(identity([1, 1, 60, 90]), "-i", path)
    np.testing.assert_allclose(got[0, 0], grey / 255, atol=1e-6)
    assert np.array_equal(as_bytes(path, [3, 60, 90]), [grey] * 3)


@pytest.mark.parametrize("size", [(16, 16), (31, 7), (9, 40), (150, 150)])
def test_resizing(as_bytes, png, size):
    picture = Image.open(png)
    shape = [size[1], size[0], 3]
    # Pillow rounds to bytes between its two passes.
    assert abs(as_bytes(png, shape) - ImageOps.fit(picture, size, Image.BICUBIC)).max() <= 1
    stretched = as_bytes(png, shape, "--fit", "stretch")
    assert abs(stretched - picture.resize(size, Image.BICUBIC)).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["p.JPG", "p.png"])
def test_exif_orientation(as_bytes, pixels, tmp_path, orientation, name):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x112] = orientation
    Image.fromarray(pixels).save(tmp_path / name, exif=exif, quality=95, subsampling=0)
    expected = ImageOps.exif_transpose(Image.open(tmp_path / name))
    # JPEG decoders may each be a step off in each of three components.
    assert abs(as_bytes(tmp_path / name, ["h", "w", 3]) - expected).max() <= 3


@pytest.mark.parametrize("name", ["p.jpg", "p.png"])
def test_truncated_picture(ane_run, identity, pixels, tmp_path, name):
    path = tmp_path / name
    Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes()[:-100])
    ane_run.refuses(identity([1, 3, 8, 8]), "-i", path, saying=[name, "truncated"])


def test_unsuitable_picture_options(ane_run, identity, png):
    model = identity([1, 3, 8, 8])
    ane_run.refuses(identity([1, 5, 8, 8]), "-i", png, saying=["[1,5,8,8]", "picture"])
    ane_run.refuses(model, "-i", png, "--mean", "0,0", saying="3 channels")
    ane_run.refuses(model, "-i", png, "--std", "0", saying="above 0")
    assert "--pixel-max 255" in ane_run(model, "-i", png, "--mean", "123").stderr
