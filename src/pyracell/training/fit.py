"""Training the pyramid network, by one path on a CPU and on CUDA."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from pyracell.model.file import ModelFile
from pyracell.training.bank import Bank, Entry, build_bank
from pyracell.training.export import export, restore
from pyracell.training.loop import Budget, Checkpoint, Progress, run_until_spent
from pyracell.training.losses import WEIGHTS, losses
from pyracell.training.network import Architecture, PyramidNet
from pyracell.training.optimiser import Optimiser, has_bfloat16
from pyracell.training.recolour import recolour
from pyracell.training.targets import Targets, make_targets
from pyracell.training.views import crops, pick, samples, whole_fields

_WARM_UP_STEPS = 400
_WHOLE_WEIGHT = 0.2  # Of the whole fields' loss, beside the crops' 1.


@dataclass(frozen=True)
class Plan:
    budget: Budget
    start: ModelFile | None = None
    """The model to go on from; None starts from random weights."""
    rate: float = 1e-3
    seed: int = 0
    compiled: bool = False
    """Speeds up long runs, at the cost of a minute at the start. It needs a C++ compiler."""
    variety: float = 1.0
    """How far the crops stray from their images: 1 for a general model, less for one lab's images."""
    cpu_crops: int = 10
    """The crops in a step on a CPU. A short run gains from more and smaller steps."""


@dataclass(frozen=True)
class _Batch:
    """How much one step takes on."""

    crops: int
    side_px: int
    whole_fields: int
    whole_every: int
    """Whole fields join one step in this many."""


def _batch(plan: Plan, device: torch.device) -> _Batch:
    return _Batch(64, 256, 2, 1) if device.type == "cuda" else _Batch(plan.cpu_crops, 160, 1, 4)


def checkpoint_of(out: Path) -> Path:
    """Where the run that makes the model `out` is kept until it is finished."""
    return out.with_name(f"{out.name}.checkpoint")


def fit(entries: Sequence[Entry], plan: Plan, out: Path, report: Callable[[Progress], None]) -> ModelFile:
    """Train, and write the model to `out`. The same call resumes a killed run."""
    model = train(entries, plan, checkpoint_of(out), report)
    model.write(out)
    checkpoint_of(out).unlink(missing_ok=True)
    return model


def train(entries: Sequence[Entry], plan: Plan, checkpoint: Path, report: Callable[[Progress], None]) -> ModelFile:
    """Train, on CUDA where there is one. The caller deletes the checkpoint once the model is safe."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(plan.seed)
    network = restore(plan.start) if plan.start else PyramidNet(Architecture())
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, device)
    bank = build_bank(entries, device)
    update = _make_update(network, optimiser, bank, _whole_shape(entries), plan)
    generator = torch.cuda.default_generators[0] if device.type == "cuda" else torch.default_generator

    def step(progress: Progress) -> float:
        generator.manual_seed(plan.seed * 10_000_019 + progress.steps)  # A resumed run then sees the same views.
        warm_up = max(progress.steps / _WARM_UP_STEPS, 10 * progress.done)  # Short runs warm up sooner.
        optimiser.rate.fill_(plan.rate * min(warm_up, 1, (1 - progress.done) / 0.7))
        return float(update(progress.steps).sum())

    tensors = network.state_dict() | optimiser.state()
    end = run_until_spent(step, plan.budget, Checkpoint(checkpoint, tensors, _identity(entries, plan)), report)
    run = {"minutes": round(end.seconds / 60, 2), "steps": end.steps, "device": device.type, "seed": plan.seed}
    return export(network, [*(plan.start.settings["training"] if plan.start else []), run], samples(bank))


def _make_update(
    network: PyramidNet, optimiser: Optimiser, bank: Bank, whole_shape: tuple[int, int] | None, plan: Plan
) -> Callable[[int], Tensor]:
    """A function that is given the step's number, draws a batch, learns from it and returns the losses."""
    device = bank.pixels.device
    cuda, bfloat16, batch = device.type == "cuda", has_bfloat16(device), _batch(plan, device)

    def draw_crops(rows: Tensor) -> tuple[Tensor, Targets, Tensor]:
        views = crops(bank, rows, batch.side_px, plan.variety)
        return (
            recolour(views.image, views.valid, plan.variety),
            make_targets(views.labels, views.full_area, bank.id_limit),
            views.valid,
        )

    def draw_whole(rows: Tensor) -> tuple[Tensor, Targets, Tensor]:
        assert whole_shape
        views = whole_fields(bank, rows, whole_shape)
        gain, noise = torch.rand(2, len(rows), 1, 1, 1, device=device)
        image = views.image * (0.92 + 0.16 * gain) + torch.randn_like(views.image[:, :1]) * noise**2 * 0.015
        return image * views.valid[:, None], make_targets(views.labels, views.full_area, bank.id_limit), views.valid

    def score(image: Tensor, want: Targets, valid: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16, cache_enabled=False):
            maps = network(image.contiguous(memory_format=torch.channels_last))
        return losses(maps, want, valid)

    if plan.compiled:
        # Not the network: on a CPU that gains nothing, and PyTorch 2.13 then loses the gradient through upsampling.
        draw_crops, draw_whole = (torch.compile(draw, dynamic=False) for draw in (draw_crops, draw_whole))

    def update(step: int) -> Tensor:
        parts = score(*draw_crops(pick(bank.odds[0], batch.crops)))
        if whole_shape and step % batch.whole_every == 0:
            parts = parts + _WHOLE_WEIGHT * batch.whole_every**0.5 * score(
                *draw_whole(pick(bank.odds[1], batch.whole_fields))
            )
        parts.sum().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        return parts.detach()

    return _recorded(update, device) if cuda else update


def _recorded(update: Callable[[int], Tensor], device: torch.device) -> Callable[[int], Tensor]:
    """Record the step as a CUDA graph: launching its small kernels one by one takes longer than running them."""
    torch.backends.cudnn.benchmark = True
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        for _ in range(3):  # The rate is still 0.
            update(0)
    torch.cuda.synchronize()
    graph, parts = torch.cuda.CUDAGraph(), torch.zeros(len(WEIGHTS), device=device)
    with torch.cuda.graph(graph):
        parts.copy_(update(0))

    def replay(_step: int) -> Tensor:
        graph.replay()
        return parts

    return replay


def _whole_shape(entries: Sequence[Entry]) -> tuple[int, int] | None:
    """The smallest size that the network takes and that holds every whole field, with room to shift it."""
    shapes = [entry.example.labels.shape for entry in entries if entry.whole_odds]
    if not shapes:
        return None
    height, width = ((max(sides) + 39) // 32 * 32 for sides in zip(*shapes, strict=True))
    return height, width


def _identity(entries: Sequence[Entry], plan: Plan) -> str:
    digest = hashlib.sha256(repr((plan.budget, plan.rate, plan.seed, plan.start and plan.start.sha256)).encode())
    for example, *odds in entries:
        digest.update(repr(odds).encode() + example.areas.tobytes() + example.pixels[:, ::16, ::16].tobytes())
    return digest.hexdigest()
