"""Refusing, before any work is done, what needs an extra that is not installed."""

from importlib.util import find_spec

from pyracell.errors import UsageError


def require(what: str, extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(f'{what} needs {module}: run pip install ".[{extra}]" in your clone of Pyracell.')


def require_training() -> None:
    require("Training", "train", "torch", "onnx", "safetensors", "skimage", "sklearn", "matplotlib")
