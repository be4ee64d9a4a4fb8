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


def import_circle(root, depth):
    """A circle among the modules under `root`, by the first `depth` parts of their names. Lazy imports count."""
    paths = [path for layer in LAYERS for path in (root / layer).rglob("*.py") if path.name != "__init__.py"]
    modules = {
        tuple(p for p in path.relative_to(root).with_suffix("").parts if p != "promptaste_core"): path for path in paths
    }
    imported = defaultdict(set)
    for module, path in modules.items():
        names = (tuple(name.split(".")[1:]) for name in imports(path) if name.startswith("promptaste."))
        imported[module[:depth]] |= {name[:size][:depth] for name in names for size in (1, 2) if name[:size] in modules}
    try:
        TopologicalSorter({name: others - {name} for name, others in imported.items()}).prepare()
    except CycleError as error:
        return {".".join(name) for name in error.args[1]}
    return None


@pytest.mark.parametrize("depth", [1, 2], ids=["folders", "modules"])
def test_there_is_no_import_circle(depth):
    assert import_circle(ROOT, depth) is None


def test_circles_through_a_lazy_import_and_inside_a_folder_are_found(tmp_path):
    files = {
        "parser/model.py": "import promptaste.graph.inputs\nimport promptaste.parser.loss",
        "parser/loss.py": "",
        "graph/inputs.py": "from promptaste import files",
        "files.py": "import os",
    }
    core = tmp_path / "promptaste_core"
    for name, code in files.items():
        (core / name).parent.mkdir(parents=True, exist_ok=True)
        (core / name).write_text(code)
    assert import_circle(tmp_path, 1) is import_circle(tmp_path, 2) is None
    (core / "files.py").write_text("def save():\n    from promptaste.parser.loss import GraphLoss")
    assert import_circle(tmp_path, 1) == {"parser", "graph", "files"}
    (core / "parser/loss.py").write_text("if TYPE_CHECKING:\n    from promptaste.parser import model")
    (core / "files.py").write_text("")
    assert import_circle(tmp_path, 2) == {"parser.model", "parser.loss"}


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
