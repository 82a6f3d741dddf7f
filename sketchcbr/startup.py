"""Spare a process of our own the part of two imports that it never uses. Each takes about a second.

The library calls neither, since the program around it may want the whole of both packages.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_UNUSED = ("tasks", "tasks.python", "python.solutions.drawing_utils", "python.solutions.drawing_styles")


def slim_mediapipe() -> None:
    """Leave out its audio tasks, which look for a sound card, and its drawing, which brings pyplot."""
    for name in _UNUSED:
        sys.modules.setdefault(f"mediapipe.{name}", ModuleType(f"mediapipe.{name}"))


def import_gradio() -> None:
    """Import Gradio without letting it parse the source of each component, to rewrite its type stubs."""
    if "gradio" in sys.modules:
        return
    spec: Any = find_spec("gradio")
    sys.modules["gradio"] = package = module_from_spec(spec)
    vars(import_module("gradio.component_meta"))["create_or_modify_pyi"] = lambda *_: None
    spec.loader.exec_module(package)
