# SPDX-License-Identifier: MIT
"""Pictures of one shape each, varied in colour, size, place, rotation, clutter and noise."""

import numpy as np
from PIL import Image, ImageDraw

# Shapes are drawn this much larger and then reduced, which smooths their edges.
OVERSAMPLING = 2
MINIMUM_CONTRAST = 110


def regular_polygon(corners: int) -> np.ndarray:
    return np.exp(2j * np.pi * np.arange(corners) / corners)


def cross() -> np.ndarray:
    arm = np.array([0.95 - 0.3j, 0.95 + 0.3j, 0.3 + 0.3j])
    return np.concatenate([arm * turn for turn in regular_polygon(4)])


def crescent() -> np.ndarray:
    arc = np.exp(1j * np.linspace(-2.2, 2.2, 24))
    return np.concatenate([arc, (0.9 * arc.real / 1.6 - 0.26 + 0.8j * arc.imag)[::-1]])


def ring() -> np.ndarray:
    loop = np.append(regular_polygon(48), 1)
    return np.concatenate([loop, 0.6 * loop[::-1]])


# Outlines within the unit circle, as complex numbers, so that a product turns and scales them.
OUTLINES = {
    "circle": regular_polygon(48),
    "crescent": crescent(),
    "cross": cross(),
    "ring": ring(),
    "square": regular_polygon(4),
    "star": regular_polygon(10) * np.tile([1, 0.42], 5),
    "triangle": regular_polygon(3),
}
LABELS = list(OUTLINES)


def random_colour(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def colour_unlike(background: tuple[int, ...], rng: np.random.Generator) -> tuple[int, ...]:
    while True:
        colour = random_colour(rng)
        if np.linalg.norm(np.subtract(colour, background)) >= MINIMUM_CONTRAST:
            return colour


def add_clutter(pen: ImageDraw.ImageDraw, size: int, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(0, 5)):
        pen.line(rng.uniform(0, size, 4).tolist(), random_colour(rng), width=size // 64)
    for _ in range(rng.integers(0, 7)):
        centre = rng.uniform(0, size, 2).tolist()
        pen.circle(centre, size * rng.uniform(0.01, 0.04), random_colour(rng))


def place(outline: np.ndarray, size: int, rng: np.random.Generator) -> list[tuple[float, float]]:
    radius = size * rng.uniform(0.22, 0.46)
    centre = complex(*rng.uniform(radius, size - radius, 2))
    points = centre + outline * radius * np.exp(2j * np.pi * rng.random())
    return [(point.real, point.imag) for point in points]


def draw(label: str, size: int, rng: np.random.Generator) -> Image.Image:
    canvas_size = size * OVERSAMPLING
    background = random_colour(rng)
    canvas = Image.new("RGB", (canvas_size, canvas_size), background)
    pen = ImageDraw.Draw(canvas)
    add_clutter(pen, canvas_size, rng)
    pen.polygon(place(OUTLINES[label], canvas_size, rng), colour_unlike(background, rng))
    pixels = np.asarray(canvas.reduce(OVERSAMPLING))
    noisy = pixels + rng.normal(0, rng.uniform(0, 12), pixels.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
