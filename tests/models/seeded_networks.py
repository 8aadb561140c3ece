# SPDX-License-Identifier: MIT
"""Well-known architectures with seeded weights. This runs in the `export` environment."""

import itertools

import torch
from torch import Tensor, nn


def unit(source: int, result: int, window: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(source, result, window, stride, window // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(result), nn.SiLU())


class CrossStage(nn.Module):
    """Half of the channels pass through bottlenecks, and every stage joins the result."""

    def __init__(self, source: int, result: int, depth: int = 1, residual: bool = False) -> None:
        super().__init__()
        half = result // 2
        self.residual = residual
        self.entry = unit(source, result)
        self.bottlenecks = nn.ModuleList(
            nn.Sequential(unit(half, half, 3), unit(half, half, 3)) for _ in range(depth)
        )
        self.exit = unit((2 + depth) * half, result)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.entry(x).chunk(2, 1))
        for bottleneck in self.bottlenecks:
            change = bottleneck(parts[-1])
            parts.append(parts[-1] + change if self.residual else change)
        return self.exit(torch.cat(parts, 1))


class PyramidPool(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.entry = unit(channels, channels // 2)
        self.exit = unit(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.entry(x)]
        for _ in range(3):
            parts.append(nn.functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.exit(torch.cat(parts, 1))


class DetectionHead(nn.Module):
    """Gives [1, 4 + classes, anchors]: each box's centre and size in pixels, then its scores."""

    BINS = 16
    CLASSES = 80

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()

        def branch(source: int, size: int) -> nn.Sequential:
            return nn.Sequential(
                unit(source, size, 3), unit(size, size, 3), nn.Conv2d(size, size, 1)
            )

        self.sides = nn.ModuleList(branch(width, 4 * self.BINS) for width in widths)
        self.scores = nn.ModuleList(branch(width, self.CLASSES) for width in widths)
        self.expectation = nn.Conv2d(self.BINS, 1, 1, bias=False)
        self.expectation.weight.data = torch.arange(float(self.BINS)).view(1, -1, 1, 1)

    def forward(self, maps: list[Tensor]) -> Tensor:
        predictions, centres, strides = [], [], []
        for level, x in enumerate(maps):
            both = torch.cat([self.sides[level](x), self.scores[level](x)], 1)
            predictions.append(both.flatten(2))
            rows, columns = torch.meshgrid(
                torch.arange(x.shape[2]), torch.arange(x.shape[3]), indexing="ij"
            )
            centres.append(torch.stack([columns, rows]).flatten(1) + 0.5)
            strides.append(torch.full((1, rows.numel()), 8.0 * 2**level))
        bins, scores = torch.cat(predictions, 2).split([4 * self.BINS, self.CLASSES], 1)
        shares = bins.view(len(bins), 4, self.BINS, -1).transpose(1, 2).softmax(1)
        before, after = self.expectation(shares).view(len(bins), 4, -1).chunk(2, 1)
        low, high = torch.cat(centres, 1) - before, torch.cat(centres, 1) + after
        boxes = torch.cat([(low + high) / 2, high - low], 1) * torch.cat(strides, 1)
        return torch.cat([boxes, scores.sigmoid()], 1)


class Detector(nn.Module):
    """The layers and widths of YOLOv8n."""

    def __init__(self) -> None:
        super().__init__()

        def stage(width: int, depth: int) -> nn.Sequential:
            return nn.Sequential(
                unit(width // 2, width, 3, 2), CrossStage(width, width, depth, True)
            )

        self.fine = nn.Sequential(unit(3, 16, 3, 2), stage(32, 1), stage(64, 2))
        self.middle = stage(128, 2)
        self.coarse = nn.Sequential(stage(256, 1), PyramidPool(256))
        self.enlarge = nn.Upsample(scale_factor=2)
        self.descending = nn.ModuleList([CrossStage(384, 128), CrossStage(192, 64)])
        self.shrink = nn.ModuleList([unit(64, 64, 3, 2), unit(128, 128, 3, 2)])
        self.ascending = nn.ModuleList([CrossStage(192, 128), CrossStage(384, 256)])
        self.head = DetectionHead((64, 128, 256))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.descending[0](torch.cat([self.enlarge(coarse), middle], 1))
        fine = self.descending[1](torch.cat([self.enlarge(middle), fine], 1))
        middle = self.ascending[0](torch.cat([self.shrink[0](fine), middle], 1))
        coarse = self.ascending[1](torch.cat([self.shrink[1](middle), coarse], 1))
        return self.head([fine, middle, coarse])


class UNet(nn.Module):
    """Four levels, which it climbs by transposed convolution and by bilinear resizing in turn."""

    def __init__(self, widths: tuple[int, ...] = (32, 64, 128, 256, 512)) -> None:
        super().__init__()

        def block(source: int, result: int) -> nn.Sequential:
            return nn.Sequential(
                *(nn.Conv2d(source, result, 3, padding=1), nn.BatchNorm2d(result), nn.ReLU()),
                *(nn.Conv2d(result, result, 3, padding=1), nn.BatchNorm2d(result), nn.ReLU()),
            )

        def enlarge(level: int, width: int) -> nn.Module:
            if level % 2 == 0:
                return nn.ConvTranspose2d(2 * width, width, 2, 2)
            resize = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=level == 1)
            return nn.Sequential(resize, nn.Conv2d(2 * width, width, 1))

        self.down = nn.ModuleList(block(a, b) for a, b in itertools.pairwise((3, *widths)))
        self.enlarge = nn.ModuleList(enlarge(*each) for each in enumerate(widths[:-1]))
        self.up = nn.ModuleList(block(2 * width, width) for width in widths[:-1])
        self.classes = nn.Conv2d(widths[0], 4, 1)

    def forward(self, image: Tensor) -> Tensor:
        levels = [self.down[0](image)]
        for block in self.down[1:]:
            levels.append(block(nn.functional.max_pool2d(levels[-1], 2)))
        x = levels.pop()
        for level, skipped in reversed(list(enumerate(levels))):
            x = self.up[level](torch.cat([skipped, self.enlarge[level](x)], 1))
        return self.classes(x)


def settled(network: nn.Module, images: Tensor) -> nn.Module:
    """Give each batch norm the statistics of these images, so that no layer's signal dies out."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network.train()(images)
    return network.eval()
