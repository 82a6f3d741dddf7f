"""Hand a network to onnxruntime.

The `onnx` package takes a second to import, so the few messages of onnx.proto that are needed are written here, by
their field numbers.
"""

import struct
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from sketchcbr.network.layout import Network

_FLOAT, _IR_VERSION, _OPSET = 1, 8, 17
_OPERATORS: dict[str, tuple[str, dict[str, Any]]] = {
    "relu": ("Relu", {}),
    "hardswish": ("HardSwish", {}),
    "hardsigmoid": ("HardSigmoid", {"alpha": 1 / 6}),
    "add": ("Add", {}),
    "multiply": ("Mul", {}),
    "join": ("Concat", {"axis": 1}),
    "fold": ("SpaceToDepth", {"blocksize": 2}),  # Each 2×2 block's pixels in turn, each with all its channels
    "double": ("Resize", {"mode": "linear"}),
    "mean": ("GlobalAveragePool", {}),
}


def session(network: Network) -> Any:
    """Return a session that any number of threads may run at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 2, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # It would starve the sketch.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # Each network would keep its own memory.
    return onnxruntime.InferenceSession(to_onnx(network), options, ["CPUExecutionProvider"])


def to_onnx(network: Network) -> bytes:
    """Return a ModelProto whose values are named by their layers' numbers."""
    nodes, constants = [], {"twice": np.array([1, 1, 2, 2])}
    needed = {str(len(network.layers))}
    for n, layer in reversed(list(enumerate(network.layers, 1))):
        if str(n) not in needed:
            continue
        reads = [str(read) for read in layer.reads]
        if layer.kernel is not None and layer.bias is not None:
            (source,), kernel, (out, each, size, _) = layer.reads, layer.kernel, layer.kernel.shape
            groups, reach = network.shapes[source].channels // each, 1
            if source and groups == 1 and (before := network.layers[source - 1]).operation == "fold":
                # A kernel twice as wide reads the unfolded picture, which spares three copies of it.
                kernel = kernel.reshape(out, 2, 2, -1, size, size).transpose(0, 3, 4, 1, 5, 2)
                kernel, reads, reach = kernel.reshape(out, -1, 2 * size, 2 * size), [str(before.reads[0])], 2
            constants |= (weights := {f"kernel{n}": kernel, f"bias{n}": layer.bias})
            settings = {"group": groups, "pads": [size // 2 * reach] * 4, "strides": [layer.stride * reach] * 2}
            nodes.append(_node("Conv", [*reads, *weights], str(n), settings))
        else:
            operator, settings = _OPERATORS[layer.operation]
            nodes.append(_node(operator, reads + ["", "twice"] * (operator == "Resize"), str(n), settings))
        needed.update(reads)
    first, last = (_value(str(n), network.shapes[n].channels) for n in (0, len(network.layers)))
    tensors = [_tensor(name, values) for name, values in constants.items()]
    graph = _message({1: nodes[::-1], 2: "network", 5: tensors, 11: first, 12: last})
    return _message({1: _IR_VERSION, 7: graph, 8: _message({2: _OPSET})})


def _node(operator: str, reads: list[str], result: str, settings: dict[str, Any]) -> bytes:
    attributes = []
    for name, value in settings.items():
        place, kind = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}[type(value)]
        attributes.append(_message({1: name, place: value, 20: kind}))
    return _message({1: reads, 2: result, 4: operator, 5: attributes})


def _tensor(name: str, values: np.ndarray) -> bytes:
    return _message({1: list(values.shape), 2: _FLOAT, 8: name, 9: values.astype("<f4").tobytes()})


def _value(name: str, channels: int) -> bytes:
    sides = [_message({1: 1}), _message({1: channels}), _message({2: f"h{name}"}), _message({2: f"w{name}"})]
    return _message({1: name, 2: _message({1: _message({1: _FLOAT, 2: _message({1: sides})})})})


def _message(fields: dict[int, Any]) -> bytes:
    """Encode numbered fields as protobuf does. A list is a repeated field."""
    packed = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                packed += [_varint(number << 3), _varint(value)]
            elif isinstance(value, float):
                packed += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                value = value.encode() if isinstance(value, str) else value
                packed += [_varint(number << 3 | 2), _varint(len(value)), value]
    return b"".join(packed)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
