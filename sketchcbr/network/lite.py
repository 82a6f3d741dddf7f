"""Hand a TensorFlow Lite model, or a part of one, to LiteRT."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from typing import IO, Any

import flatbuffers
import numpy as np
from ai_edge_litert.interpreter import Interpreter

_starting = threading.Lock()
_NOTE = b"INFO: Created TensorFlow"


class Lite:
    """It serves one thread at a time, for a few milliseconds."""

    def __init__(self, model: bytes) -> None:
        self._turn, self._interpreter = threading.Lock(), Interpreter(model_content=model, num_threads=1)
        with _without_note():
            self._interpreter.allocate_tensors()
        self._inputs = [tensor["index"] for tensor in self._interpreter.get_input_details()]
        self._outputs = [tensor["index"] for tensor in self._interpreter.get_output_details()]

    def __call__(self, *pictures: np.ndarray) -> list[np.ndarray]:
        """Return its outputs for (H, W, C) float32 inputs."""
        with self._turn:
            for index, picture in zip(self._inputs, pictures, strict=True):
                self._interpreter.set_tensor(index, picture[None])
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def part(model: Any, inputs: Sequence[int], outputs: Sequence[int]) -> Lite:
    """Return the part of an unpacked model that leads from some of its tensors to others, by their numbers."""
    own, graph, needed, operators = copy(model), copy(model.subgraphs[0]), set(outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed |= set(operator.inputs) - set(inputs)
            operators.append(operator)
    graph.inputs, graph.outputs, graph.operators = list(inputs), list(outputs), operators[::-1]
    own.subgraphs, builder = [graph], flatbuffers.Builder()
    builder.Finish(own.Pack(builder), b"TFL3")
    return Lite(bytes(builder.Output()))


@contextmanager
def _without_note() -> Iterator[None]:
    """Hold back standard error, and pass on all but LiteRT's start-up note. It has no switch."""
    with _starting, ExitStack() as undo:
        with suppress(OSError):  # With no standard error, or nowhere to hold it, the note just stays.
            real = undo.enter_context(os.fdopen(os.dup(2), "wb"))
            held = undo.enter_context(tempfile.TemporaryFile())
            undo.callback(_pass_on, held, real)
            os.dup2(held.fileno(), 2)
        yield


def _pass_on(held: IO[bytes], real: IO[bytes]) -> None:
    os.dup2(real.fileno(), 2)
    held.seek(0)
    real.writelines(line for line in held if not line.startswith(_NOTE))
