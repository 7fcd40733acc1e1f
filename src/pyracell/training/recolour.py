"""Random changes of colour, contrast, sharpness and noise."""

import torch
from torch import Tensor
from torch.nn import functional

from pyracell.normalise import CLIP
from pyracell.training.dice import Dice, grid


def recolour(image: Tensor, valid: Tensor, variety: float = 1.0) -> Tensor:
    """Alter (B, 3, H, W) normalised images. Pixels outside the (B, H, W) `valid` stay 0. `variety` scales all odds."""
    dice = Dice(len(image), image.device)

    def sometimes(odds: float, changed: Tensor) -> Tensor:
        return torch.where(dice.chance(odds * variety)[:, None], changed, image)

    def uniform(low: float, high: float) -> Tensor:
        return dice.uniform(low, high)[:, None]

    def log_uniform(low: float, high: float) -> Tensor:
        return dice.log_uniform(low, high)[:, None]

    def by_channel(low: float, high: float) -> Tensor:
        return torch.stack([dice.uniform(low, high) for _ in range(3)], 1)

    softer = functional.avg_pool2d(image, 3, 1, 1, count_include_pad=False)
    image = sometimes(0.25, image.lerp(softer, uniform(-0.8, 1.2).clamp(max=1)))  # Below 0, this sharpens.
    image = sometimes(0.2, image.mean(1, keepdim=True))
    image = sometimes(0.1, image.roll(1, 1))
    image = sometimes(0.1, image.flip(1))
    image = sometimes(0.5, image.sign() * image.abs() ** log_uniform(0.6, 1.65))
    image = sometimes(0.06, (image * uniform(1, 2.2)).clamp(max=1))  # Overexposure.
    tint = by_channel(0.01, 1) ** 3
    image = sometimes(0.07, image * tint / tint.amax(1, keepdim=True))
    image = sometimes(0.15, image * by_channel(0.8, 1.2) + by_channel(-0.05, 0.05))
    image = sometimes(0.06, 1 - image)
    y, x = grid(*image.shape[2:], image.device)  # type: ignore[call-arg]
    shade = torch.sin(y * uniform(-0.014, 0.014) + x * uniform(-0.014, 0.014) + uniform(0, 7))
    image = sometimes(0.3, image * (1 + shade * uniform(0, 0.5)) + shade * uniform(-0.15, 0.15))
    image = sometimes(0.6, image * log_uniform(0.5, 1.5) + uniform(-0.06, 0.15))
    image = sometimes(0.5, image + torch.randn_like(image[:, :1]) * log_uniform(0.004, 0.09))
    grain = functional.interpolate(torch.randn_like(image[:, :1, ::4, ::4]), image.shape[2:], mode="bilinear")
    image = sometimes(0.06, image + grain * log_uniform(0.01, 0.09))  # The noise of an enlarged image.
    image = sometimes(0.05, image * log_uniform(0.15, 0.5))  # Something far brighter is elsewhere in the field.
    image = sometimes(0.06, (image - 0.5) * log_uniform(0.25, 0.6) + 0.5)  # Far darker, too: a round cell's halo, say.
    hot = torch.rand_like(image[:, :1]) < log_uniform(1e-5, 2e-3)
    image = sometimes(0.05, image + hot * uniform(0.5, 4))
    return image.clamp(*CLIP) * valid[:, None]
