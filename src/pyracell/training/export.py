"""Between a PyTorch network and a model file."""

import copy
import io
import warnings
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from safetensors.torch import load, save

from pyracell.errors import UsageError
from pyracell.model.file import ModelFile
from pyracell.training.network import Architecture, MapTensors, PyramidNet
from pyracell.training.quantise import quantise

_DENSITY_BIAS = "regressor.2.bias"


def export(network: PyramidNet, training: list[dict[str, Any]], samples: NDArray[np.float32]) -> ModelFile:
    """`training` has a record of each run that made these weights. `samples` are (B, 3, H, W) crops like its own."""
    # Half precision halves the stored weights. The graph is made from the same rounded values.
    network = copy.deepcopy(network).cpu().half().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    weights = save(network.state_dict())
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The tracing exporter is deprecated, but needs no more packages.
        torch.onnx.export(
            network.float(),
            (torch.zeros(1, 3, 64, 64),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["image"],
            output_names=list(MapTensors._fields),
            dynamic_axes={"image": {2: "height", 3: "width"}},
        )
    settings = {"architecture": asdict(network.architecture), "training": training}
    return ModelFile("pyramid", settings, quantise(onnx.load_from_string(graph.getvalue()), samples), weights)


def restore(file: ModelFile) -> PyramidNet:
    if file.kind != "pyramid":
        raise UsageError(f"A model of the kind {file.kind!r} cannot be trained further.")
    network = PyramidNet(Architecture(**file.settings["architecture"]))
    network.load_state_dict(load(file.weights))
    return network


def with_denser_cells(file: ModelFile, shift: float) -> ModelFile:
    """The model with `shift` added to its log density. Exporting it anew would round every other layer differently."""
    weights, graph = load(file.weights), onnx.load_from_string(file.graph)
    weights[_DENSITY_BIAS] += shift
    [bias] = (tensor for tensor in graph.graph.initializer if tensor.name == _DENSITY_BIAS)
    bias.CopyFrom(numpy_helper.from_array(weights[_DENSITY_BIAS].float().numpy(), _DENSITY_BIAS))
    return replace(file, graph=graph.SerializeToString(), weights=save(weights))
