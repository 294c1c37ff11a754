"""Run each shell example of the README and the docs in this folder, on small stand-in files.

Every command must succeed. Those that need a missing extra are left out, and counted as that.
An argument chooses among the commands: a pattern, or "extras" for those that need one.

The README's commands go through a shell, as typed. Importing would take most of the others' time,
so each of those runs in a fork of this process, which has imported the libraries once.
"""

import multiprocessing
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

from askonce.features.text.strings import tokens
from askonce.pipelines import cli
from askonce.pipelines.datasets.sources import SAMPLE

ROOT = Path(__file__).parents[1]
README, GUIDE = ROOT / "README.md", ROOT / "docs/labelled-pairs.md"

NEEDS = {
    "torch": r"bte_|deep_|tuned_encoder|ensemble|reproduce (S|A --table 8)",
    "dask": r"^dask |--scheduler",
}
# Not onnxruntime: askonce must be the one to load it, since it first turns its telemetry off.
PRELOADED = ["askonce.pipelines.training.train", "askonce.pipelines.find.finder", "xgboost", "nltk"]
PRELOADED_FOR_NETWORKS = ["accelerate", "torch._dynamo", "transformers.models.bert.modeling_bert"]
# An origin that may call the service is only compared with a header.
OTHER_HOST = r"(?<!--allow-origin )\b\w+://(?!(127\.0\.0\.1|localhost)(:\d+)?(/|\s|$))"
SETS_UP, GROUPS = "python3 -m venv", "groups.csv"
# Everything stays on this machine's loopback, and training is cut to a few steps.
REWRITES = {
    r"10\.0\.0\.1": "127.0.0.1",
    r"^dask scheduler": r"\g<0> --dashboard-address 127.0.0.1:0",
    r"askonce serve .*": r"\g<0> --port 0",
    r"askonce review .*": r"\g<0> --no-browser",
    r"^dask worker": r"\g<0> --host 127.0.0.1 --no-dashboard",
    r"^torchrun --nproc-per-node \d+": "torchrun --nproc-per-node 2 --master-addr 127.0.0.1",
    # The example that names an encoder for Quora keeps it, so one real network is trained.
    r"^(?!.* export |.* quora .*encoder=).*(bte_|ensemble|reproduce S).*$": (
        r"\g<0> --set encoder=tiny-bert"
    ),
    rf"^(?!.* (export|find) ).*({NEEDS['torch']}).*$": r"\g<0> --set epochs=1 --limit 40",
    r"^.*reproduce S.*$": r"\g<0> --set trainable_layers=1",
    r"^.*(deep_|reproduce A --table 8).*$": r"\g<0> --set width=8",
    r"^askonce (run|reproduce) (?!.*--precision).*(classical|xgb_|fusion|A --table 6).*$": (
        r"\g<0> --set n_estimators=10"
    ),
    r"^askonce tune .*$": r"\g<0> --limit 100 --set n_estimators=10",
    r"^askonce audit (?!.*--apply).*$": r"\g<0> --cv 2 --set n_estimators=10 --set judge_up_to=0",
    r"^askonce run (?!.*--limit).*(classical|xgb_\*|fusion).*$": r"\g<0> --limit 100",
}


def commands_of(page: Path) -> Iterator[str]:
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for line in block.replace("\\\n", "").splitlines():
            command = line.partition(" #")[0].strip()
            for pattern, replacement in REWRITES.items():
                command = re.sub(pattern, replacement, command)
            if command and not command.startswith(SETS_UP):
                yield command


def write_stand_ins() -> None:
    sample = pd.read_csv(SAMPLE, sep="\t").sample(frac=1, random_state=0)
    Path("data").mkdir()
    shutil.copy(ROOT / "docs/issues.json", ".")
    for names, rows in {
        "data/quora_duplicate_questions.tsv pairs.csv": sample,
        "pairs.tsv.gz": sample[:260],
        "extra.tsv.gz": sample[260:300],
        "wang_dev.tsv wang_dev.tsv.gz wang_dev_2000.tsv labelled.csv": sample[300:350],
        "wang_test.tsv wang_test.tsv.gz new_pairs.csv": sample[350:],
        "labels.csv": sample[:100],
        "more_pairs.csv": sample[:100].assign(question1="Hello. " + sample["question1"][:100]),
    }.items():
        for name in names.split():
            rows.to_csv(name, sep="\t" if ".tsv" in name else ",", index=False)
    sample.to_excel("pairs.xlsx", index=False)

    questions = pd.DataFrame({"question": sample[["question1", "question2"]].to_numpy().ravel()})
    questions.index += 1000
    for name, part in {
        "export": questions[:200],
        "faq": questions[:99:2],
        "new": questions[1:99:2],
    }.items():
        part.to_csv(f"{name}.csv", index_label="id")

    Path("mine.py").write_text(
        re.search(r"```python\n(# mine.py.*?)```", GUIDE.read_text(), re.S)[1]
    )

    words = sorted({word for question in questions["question"] for word in tokens(question)})
    vectors = KeyedVectors(8)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))
    vectors.save("en_core_web_lg.kv")
    vectors.save_word2vec_format("glove.840B.300d.txt", write_header=False)

    if find_spec("torch"):
        toys = runpy.run_path(str(ROOT / "benchmarks/toys.py"))
        sizes = toys["TINY"] | {"num_hidden_layers": 6}
        toys["save_random_encoder"](Path("tiny-bert"), questions["question"], **sizes)


def succeeds(work: Callable[[], object]) -> bool:
    """Run it in a fork, and show the end of its output if it fails."""
    with TemporaryFile("w+", errors="replace") as log:

        def logged() -> None:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
            work()

        process = multiprocessing.get_context("fork").Process(target=logged)
        process.start()
        process.join(900)
        process.kill()
        if process.exitcode != 0:
            log.seek(0)
            print(log.read()[-3000:])
        return process.exitcode == 0


def run(command: str, in_shell: bool) -> None:
    if in_shell or not command.startswith("askonce "):
        os.execlp("sh", "sh", "-c", command)
    sys.argv = shlex.split(command)
    cli.main()


def starts(command: str, servers: ExitStack) -> bool:
    """Whether Dask's scheduler or worker gets ready. It runs until `servers` is closed."""
    log = Path(f"{command.split()[1]}.log")
    with log.open("w") as file:
        server = subprocess.Popen(f"exec {command}", shell=True, stderr=file)
    servers.enter_context(server)
    servers.callback(server.terminate)
    deadline = time.monotonic() + 120
    while not re.search("Scheduler at|Registered to", log.read_text()):
        if server.poll() is not None or time.monotonic() > deadline:
            print(log.read_text()[-3000:])
            return False
        time.sleep(0.1)
    return True


def serves(command: str) -> bool:
    """Whether it starts, gives its page, and stops cleanly."""
    with subprocess.Popen(
        f"exec env {command}", shell=True, stderr=subprocess.PIPE, text=True
    ) as server:
        for line in server.stderr:
            if address := re.search(r"http://127\S+", line):
                page = build_opener(ProxyHandler({})).open(address[0], timeout=60).read()
                server.terminate()
                return b"<main>" in page and server.wait(60) == 0
            print(line, end="")
    return False


def check(command: str, servers: ExitStack, in_shell: bool) -> str:
    """The outcome in a word."""
    if re.search(OTHER_HOST, command):
        print("This would reach another host. Rewrite it, or show it in a console block.")
        return "FAILED"
    if any(re.search(NEEDS[name], command) and not find_spec(name) for name in NEEDS):
        return "left out"
    if command.startswith("dask"):
        return "started" if starts(command, servers) else "FAILED"
    if re.search("askonce (serve|review) ", command):
        return "ran" if serves(command) else "FAILED"
    return "ran" if succeeds(lambda: run(command, in_shell)) else "FAILED"


def main(pattern: str = "") -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    for name in PRELOADED + (PRELOADED_FOR_NETWORKS if find_spec("torch") else []):
        import_module(name)
    # In a fork too, since the threads that it starts would be missing from later forks.
    assert succeeds(write_stand_ins)
    if pattern == "extras":
        pattern = "|".join(NEEDS.values())
        assert all(map(find_spec, NEEDS)), "Install the extras neural and dask."
    else:
        # The groups show that the installed weights are of use, so they are always made.
        pattern += f"|{GROUPS}"
    outcomes: dict[str, str] = {}
    for page in [README, *sorted(ROOT.glob("docs/*.md"))]:
        with ExitStack() as servers:
            for command in commands_of(page):
                if command not in outcomes and re.search(pattern, command):
                    start = time.monotonic()
                    outcomes[command] = outcome = check(command, servers, in_shell=page == README)
                    print(f"{outcome:9}{time.monotonic() - start:4.0f} s  {command}", flush=True)
    print(dict(Counter(outcomes.values())))
    assert "ran" in outcomes.values(), "No command ran."
    if GROUPS in pattern:
        assert pd.read_csv(GROUPS)["group"].nunique(), "find made no groups."
    sys.exit("FAILED" in outcomes.values())


if __name__ == "__main__":
    main(*sys.argv[1:])
