import ast
import doctest
import inspect
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.metadata import packages_distributions, requires
from importlib.util import find_spec

import pytest

import askonce
from tests.paths import ROOT

FLOORS = ["features", "models", "pipelines"]
MADE_BY_US = ("Duplicates", "Topics", "Results", "Tuned", "Replay")
MODULES = [
    *(f"askonce.{at.stem}" for at in (ROOT / "askonce").glob("*.py") if b">>>" in at.read_bytes()),
    *(
        ".".join(("askonce", *path.relative_to(ROOT).with_suffix("").parts))
        for floor in FLOORS
        for path in sorted((ROOT / floor).rglob("*.py"))
        if b">>>" in path.read_bytes()
    ),
]


def nodes(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.name, node


@pytest.mark.parametrize("package", FLOORS)
def test_imports_run_downward(package):
    imported = set()
    for _, node in nodes(package):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module)
    assert not {name.split(".")[0] for name in imported} & {*FLOORS, "benchmarks", "tests"}
    floors = {name.split(".")[1] for name in imported if name.startswith("askonce.")}
    assert floors & set(FLOORS) == set(FLOORS[: FLOORS.index(package) + 1])


def folder_imports():
    """For each folder of the source, the others that it imports."""
    imports = defaultdict(set)
    floors = (path for floor in FLOORS for path in (ROOT / floor).rglob("*.py"))
    for path in (*(ROOT / "askonce").glob("*.py"), *floors):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("askonce."):
                module = ROOT.joinpath(*node.module.split(".")[1:])
                folder = module if module.is_dir() else module.parent
                imports[path.parent].add(ROOT / "askonce" if folder == ROOT else folder)
    return {folder: others - {folder} for folder, others in imports.items()}


def test_no_folders_import_each_other_in_a_circle():
    order = list(TopologicalSorter(folder_imports()).static_order())
    assert order[0] == ROOT / "askonce"


def test_benchmarks_import_only_modules_that_exist():
    named = {node.module for _, node in nodes("benchmarks") if isinstance(node, ast.ImportFrom)}
    ours = [name for name in named if name.startswith(("askonce.", "benchmarks."))]
    assert ours
    assert [name for name in ours if not find_spec(name)] == []


@pytest.mark.parametrize("package", FLOORS[:2])
def test_lower_floors_do_not_print(package):
    assert [name for name, node in nodes(package) if getattr(node, "id", None) == "print"] == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import askonce; askonce.InputError", {"numpy", "typer"}),
        ("import askonce.pipelines.cli", {"pandas", "numpy", "sklearn"}),
        (
            "import askonce.pipelines.training.train",
            {"torch", "transformers", "ot", "gensim", "xgboost", "rapidfuzz", "onnxruntime"},
        ),
        ("import askonce as f; f.SemanticFeatures().fit_transform([('cat', 'dog')])", {"torch"}),
    ],
)
def test_heavy_libraries_are_imported_on_use(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.split())


def test_the_gpu_checks_run_on_a_bare_host():
    """That has scikit-learn, pandas, lazy_loader, the neural extra, and what those bring."""
    pytest.importorskip("torch")
    on_the_host = {"lazy-loader", "scikit-learn", "pandas", "numpy", "scipy", "joblib"}
    on_the_host |= {"threadpoolctl", "huggingface-hub", "tokenizers", "safetensors", "regex"}
    on_the_host |= {"jinja2", "httpx", "typer", "rich"}

    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    lacking = {plain(each) for each in requires("askonce") if "extra" not in each} - on_the_host
    modules = [name for name, of in packages_distributions().items() if plain(of[0]) in lacking]
    assert "text_to_num" in modules
    code = f"""
import sys, tempfile
sys.modules.update(dict.fromkeys({modules}))
import benchmarks.gpu_training
from benchmarks.cuda_checks import TINY, Path, check_resuming, colour_task, save_random_encoder
with tempfile.TemporaryDirectory() as folder:
    encoder = save_random_encoder(Path(folder), colour_task(50)[0].flat, **TINY)
    assert all(check_resuming(name, encoder, "cpu") for name in ("deep_arch4", "bte_cnn_matched"))
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "accelerate"):
            raise
        pytest.skip("it needs the neural extra")
    assert not doctest.testmod(module).failed


@pytest.mark.parametrize("name", askonce.__all__)
def test_a_public_name_documents_its_arguments(name):
    public = getattr(askonce, name)
    if name == "Entry" or (isinstance(public, type) and issubclass(public, Exception)):
        assert public.__doc__
        return
    ours = vars(public).items() if name in ("QuestionIndex", "PairClassifier", *MADE_BY_US) else ()
    methods = [each for key, each in ours if inspect.isfunction(each) and key[0] != "_"]
    for function in methods if name in MADE_BY_US else [public, *methods]:
        for argument in set(inspect.signature(function).parameters) - {"self"}:
            assert re.search(rf"\b{argument}\b", function.__doc__), (function, argument)
