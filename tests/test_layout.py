import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FLOORS = ["features", "models", "pipelines"]


def nodes(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.name, node


@pytest.mark.parametrize("package", FLOORS)
def test_imports_run_downward(package):
    imported = set()
    for _, node in nodes(package):
        if isinstance(node, ast.Import):
            imported |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.split(".")[0])
    assert imported & {*FLOORS, "benchmarks", "tests"} == set(FLOORS[: FLOORS.index(package) + 1])


@pytest.mark.parametrize("package", FLOORS[:2])
def test_lower_floors_do_not_print(package):
    assert [name for name, node in nodes(package) if getattr(node, "id", None) == "print"] == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import pipelines.cli", {"pandas", "numpy", "sklearn"}),
        (
            "import models, pipelines.training",
            {"torch", "transformers", "ot", "gensim", "xgboost", "rapidfuzz", "onnxruntime"},
        ),
        ("import benchmarks.cuda_checks", {"platformdirs", "faiss", "python_calamine", "typer"}),
        ("import features as f; f.SemanticFeatures().fit_transform([('cat', 'dog')])", {"torch"}),
    ],
)
def test_heavy_libraries_are_imported_on_use(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.split())
