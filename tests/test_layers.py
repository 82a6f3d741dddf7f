"""Imports run one way."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imported(path: Path) -> list[list[str]]:
    """Return each dotted name that a file imports anywhere, even in a function or only for types."""
    nodes = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Import | ast.ImportFrom)]
    return [f"{getattr(node, 'module', '')}.{own.name}".lstrip(".").split(".") for node in nodes for own in node.names]


@pytest.mark.parametrize(("folder", "prefix"), [("sketchcbr", ["sketchcbr"]), ("benchmarks", [])])
def test_no_two_parts_import_each_other_however_indirectly(folder, prefix):
    needs = defaultdict(set)
    for path in (ROOT / folder).rglob("*.py"):
        part = path.relative_to(ROOT / folder).with_suffix("").parts[0]
        names = [name[len(prefix) :] for name in imported(path) if name[: len(prefix)] == prefix]
        needs[part] |= {name[0] for name in names if name} - {part}
    assert len(needs) > 10 and any(own & needs.keys() for own in needs.values())
    TopologicalSorter(needs).prepare()  # It names a cycle, if there is one.


def test_only_the_page_imports_gradio():
    users = {path for path in ROOT.glob("sketchcbr/**/*.py") if any(name[0] == "gradio" for name in imported(path))}
    assert users and all(ROOT / "sketchcbr/ui" in path.parents for path in users)
