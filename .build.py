"""Put MediaPipe's networks into the package as it is built, so that an install works offline."""

import runpy
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Networks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        runpy.run_path(f"{self.root}/sketchcbr/see/models.py")["fetch"]()
