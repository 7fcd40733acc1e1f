"""Random views of the bank's images: warped crops, and whole fields whose count still holds."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pyracell.scale import SWEET_SPOT_PX
from pyracell.training.bank import Bank
from pyracell.training.dice import Dice, grid


class Views(NamedTuple):
    """A batch. All but `image` are (B, H, W)."""

    image: Tensor
    """(B, 3, H, W)."""
    labels: Tensor
    valid: Tensor
    """False beyond the source image's border."""
    full_area: Tensor
    """The area that the pixel's cell would have in this view if the view's edge did not cut it."""


def pick(running_odds: Tensor, number: int) -> Tensor:
    """Draw rows of the bank."""
    throws = torch.rand(number, device=running_odds.device, dtype=running_odds.dtype) * running_odds[-1]
    return torch.searchsorted(running_odds, throws, right=True).clamp(max=len(running_odds) - 1)


def crops(bank: Bank, rows: Tensor, side: int, variety: float = 1.0) -> Views:
    """Zoomed, turned, stretched and bent squares. A quarter keep their pixels as they are, as prediction sees them.

    A `variety` below 1 makes the changes of size and shape rarer and smaller.
    """
    dice = Dice(len(rows), rows.device)
    height, width, diameter, native = bank.facts[rows, :, None, None].unbind(1)
    plain = dice.chance(0.25)
    zoom = torch.where(plain, native, _zoom(dice, diameter, native, variety))
    square_turn = dice.uniform(0, 4).floor() * math.pi / 2
    turn = torch.where(plain | dice.chance(0.35), square_turn, dice.uniform(0, 2 * math.pi))
    stretch = torch.where(plain, 1.0, dice.log_uniform(0.83**variety, 1.2**variety))
    bend = torch.where(plain | dice.chance(0.4), 0.0, dice.uniform(0, 3 * variety))
    y, x = (axis - side // 2 for axis in grid(side, side, rows.device))
    v = (y + bend * torch.sin(x * dice.uniform(0.02, 0.08) + dice.uniform(0, 7))) / zoom * stretch
    u = (x + bend * torch.sin(y * dice.uniform(0.02, 0.08) + dice.uniform(0, 7))) / zoom / stretch
    u = torch.where(dice.chance(0.5), u, -u)
    middle_y, middle_x = (_middle(dice, length, side, zoom) for length in (height, width))
    source_y, source_x = middle_y + v * turn.cos() + u * turn.sin(), middle_x + u * turn.cos() - v * turn.sin()
    return _sample(bank, rows, source_y, source_x, zoom)


def samples(bank: Bank) -> NDArray[np.float32]:
    """(B, 3, H, W) crops that stand for all the images."""
    torch.manual_seed(0)
    return crops(bank, pick(bank.odds[0], 48), 128).image.cpu().numpy()


def whole_fields(bank: Bank, rows: Tensor, shape: tuple[int, int]) -> Views:
    """Flipped and shifted fields, each no larger than `shape`.

    Half are also turned, which cuts their corners but keeps the network from learning their counts by heart.
    """
    dice = Dice(len(rows), rows.device)
    lengths = bank.facts[rows, :2, None, None].unbind(1)
    v, u = (
        (axis - (dice.uniform(0, 1) * (room - length)).floor() * dice.chance(0.6) - (length - 1) / 2)
        * torch.where(dice.chance(0.5), 1, -1)
        for axis, length, room in zip(grid(*shape, rows.device), lengths, shape, strict=True)
    )
    turn = dice.uniform(0, math.pi) * dice.chance(0.5)
    y, x = (
        (lengths[0] - 1) / 2 + v * turn.cos() + u * turn.sin(),
        (lengths[1] - 1) / 2 + u * turn.cos() - v * turn.sin(),
    )
    return _sample(bank, rows, y, x, torch.ones_like(turn))


def _middle(dice: Dice, length: Tensor, side: int, zoom: Tensor) -> Tensor:
    """A crop that would hang far over the border is pushed back in, so that cells there are seen often enough too."""
    inset = 0.4 * side / zoom
    reach = (length / 2 - inset).clamp(min=12 / zoom)
    return (length / 2 + (dice.uniform(-1, 1) * (reach + inset)).clamp(-reach, reach)).round()


def _zoom(dice: Dice, diameter: Tensor, native: Tensor, variety: float) -> Tensor:
    """Mostly within the sweet spot; at times far outside it, so that the network can tell a wrong scale."""
    smallest, largest = SWEET_SPOT_PX
    wrong = torch.where(dice.chance(0.6), dice.log_uniform(largest, 260), dice.log_uniform(4, smallest))
    wanted = torch.where(dice.chance(0.2), wrong, dice.log_uniform(smallest, largest))
    far = dice.chance(0.5 * variety)
    return torch.where(far, wanted / diameter, native * dice.log_uniform(0.72**variety, 1.4**variety)).clamp(0.5, 6)


def _sample(bank: Bank, rows: Tensor, y: Tensor, x: Tensor, zoom: Tensor) -> Views:
    """Bilinear pixels and nearest labels at the (B, H, W) source coordinates."""
    pixel_start, label_start, area_start, channel_step = bank.starts[rows, :, None, None].unbind(1)
    height, width = bank.facts[rows, :2, None, None].unbind(1)
    valid = (y > -0.5) & (y < height - 0.5) & (x > -0.5) & (x < width - 0.5)
    channel_start = pixel_start[:, None] + channel_step[:, None] * torch.arange(3, device=y.device).view(1, 3, 1, 1)

    def place(y: Tensor, x: Tensor) -> Tensor:
        return y.clamp(min=0).minimum(height - 1).long() * width.long() + x.clamp(min=0).minimum(width - 1).long()

    def pixel(y: Tensor, x: Tensor) -> Tensor:
        return bank.pixels[channel_start + place(y, x)[:, None]].float()

    top, left = y.floor(), x.floor()
    upper, lower = (pixel(row, left).lerp(pixel(row, left + 1), (x - left)[:, None]) for row in (top, top + 1))
    labels = bank.labels[label_start + place(y.round(), x.round())].long() * valid
    image = upper.lerp(lower, (y - top)[:, None]) * valid[:, None]
    return Views(image, labels, valid, bank.areas[area_start + labels] * zoom**2)
