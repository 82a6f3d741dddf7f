"""Spare a process of our own a second of Gradio's import. The library leaves that to the program around it."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


def import_gradio() -> None:
    """Import Gradio without letting it parse the source of each component, to rewrite its type stubs."""
    if "gradio" in sys.modules:
        return
    spec: Any = find_spec("gradio")
    sys.modules["gradio"] = package = module_from_spec(spec)
    vars(import_module("gradio.component_meta"))["create_or_modify_pyi"] = lambda *_: None
    spec.loader.exec_module(package)
