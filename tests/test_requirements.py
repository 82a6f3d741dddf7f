import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
REQUIRED = [Requirement(line) for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_all_that_the_package_imports_is_declared():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    optional = [Requirement(line) for name, lines in extras.items() if name not in ("test", "lint") for line in lines]
    declared, installed = {canonicalize_name(need.name) for need in REQUIRED + optional}, packages_distributions()
    modules = {name for path in (ROOT / "sketchcbr").rglob("*.py") for name in imported(path)}
    for module in modules - sys.stdlib_module_names - {"sketchcbr"}:
        assert declared & set(map(canonicalize_name, installed.get(module, [module]))), module


def test_a_mac_gets_an_opencv_that_has_a_wheel():
    own = [need for need in REQUIRED if need.name == "opencv-python-headless"]
    limits = [need.specifier for need in own if not need.marker or need.marker.evaluate({"sys_platform": "darwin"})]
    assert all("5.0.0.93" in limit for limit in limits) and not all("5.1.0.95" in limit for limit in limits)
