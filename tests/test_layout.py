import ast
import subprocess
import sys
import tomllib
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest
from conftest import ROOT

LAYERS = ["schemas", "promptaste_core", "tasks", "flows", "deployments"]
FORBIDDEN = {"schemas": {"torch", "prefect"}, "promptaste_core": {"prefect"}}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which these tests cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for name in imports(path):
            package, part, *_ = [*name.split("."), ""]
            assert package not in FORBIDDEN.get(layer, ()), f"{path} imports {name}"
            if package == "promptaste":
                target = part if part in LAYERS else "promptaste_core"
                assert LAYERS.index(target) <= LAYERS.index(layer), f"{path} imports {name}"


def import_circle(core):
    """A circle among the packages and modules at the top of `core`, or None. Imports inside functions count."""
    imported = defaultdict(set)
    for path in set(core.rglob("*.py")) - {core / "__init__.py"}:
        part = path.relative_to(core).parts[0].removesuffix(".py")
        imported[part] |= {name.split(".")[1] for name in imports(path) if name.startswith("promptaste.")} - {part}
    try:
        TopologicalSorter(imported).prepare()
    except CycleError as error:
        return set(error.args[1])
    return None


def test_the_core_has_no_import_circle():
    assert import_circle(ROOT / "promptaste_core") is None


def test_a_circle_through_a_module_and_a_lazy_import_is_found(tmp_path):
    files = {
        "parser/model.py": "import promptaste.graph.inputs\nimport promptaste.parser.loss",
        "graph/inputs.py": "from promptaste import files",
        "files.py": "import os",
    }
    for name, code in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    assert import_circle(tmp_path) is None
    (tmp_path / "files.py").write_text("def save():\n    from promptaste.parser.model import Parser")
    assert import_circle(tmp_path) == {"parser", "graph", "files"}


def test_every_package_goes_into_the_wheel():
    folders = [path.parent.relative_to(ROOT).parts for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    found = {".".join(["promptaste", *(part for part in parts if part != "promptaste_core")]) for parts in folders}
    assert found == set(tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"])


def loaded_by(code):
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], capture_output=True, check=True
    )
    return set(done.stdout.decode().split())


def test_model_code_needs_neither_prefect_nor_spacy():
    modules = "parser.training", "packaging.package", "prompting.opinions", "prompting.context", "writing.drafting"
    assert not {"prefect", "spacy"} & loaded_by("\n".join(f"import promptaste.{name}" for name in modules))


def test_extraction_loads_no_heavy_library(model):
    loaded = loaded_by(f"import promptaste.deployments.cli; promptaste.load({str(model)!r}).extract(['Nice pool.'])")
    assert not {"prefect", "spacy", "torch", "transformers", "pandas"} & loaded
