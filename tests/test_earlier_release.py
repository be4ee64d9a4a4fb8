"""What earlier releases stored still opens, and what their docs told people to type still works."""

import importlib
import inspect
import json
import math
import shlex
import shutil

import format_1
import pandas as pd
import pytest
import torch
import typer
from conftest import EXAMPLES, GOLD, ROOT, cli
from labelled import labels

import promptaste
from promptaste.deployments.cli import app
from promptaste.deployments.service_config import load_config
from promptaste.extraction.folder import copy_model, verify
from promptaste.flows.config_files import recipe_here
from promptaste.parser.network import Network
from promptaste.recipes import load_recipe, vary
from promptaste.schemas.arrow import read_rows
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.model import ModelInfo, Policy, Weights
from promptaste.schemas.service import DomainConfig
from promptaste.schemas.triplets import Example
from promptaste.store import artifacts, inputs
from promptaste.store.versions import Versions


@pytest.fixture(scope="module")
def first_store(model, tmp_path_factory):
    return format_1.write_store(tmp_path_factory.mktemp("format-1"), model)


@pytest.fixture
def store(first_store, monkeypatch):
    """Not to be changed."""
    monkeypatch.setenv("PROMPTASTE_HOME", str(first_store))
    return first_store


def holds(stored, read):
    """Whether everything stored was read. Later formats may add keys."""
    if isinstance(stored, dict):
        return all(key in read and holds(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(holds, stored, read))
    return stored == read


def test_a_data_set_opens_whole(store):
    rows = read_rows(store / "domains" / "hotel" / "2" / "data.parquet", Example)
    assert holds(format_1.ROWS, [row.model_dump(mode="json") for row in rows])


def test_a_store_opens_whole(store):
    versions = Versions("hotel").all()
    stored = [json.loads(path.read_text()) for path in sorted(store.glob("domains/hotel/*/version.json"))]
    for version in stored:
        version["info"]["policy"] = {"threshold": version["info"].pop("threshold")}
    assert holds(stored, [version.model_dump(mode="json") for version in versions])
    assert all(artifacts.find(a.stage, a.key) == a for a in (versions[0].model, versions[0].data))

    lineage = artifacts.lineage(versions[0].model)
    manifests = {path.parent.name: json.loads(path.read_text()) for path in store.glob("artifacts/*/*/manifest.json")}
    assert holds(manifests, {key: manifest.model_dump(mode="json") for key, manifest in lineage.items()})
    (aspects,) = lineage[versions[0].data.key].plan.inputs
    assert holds(format_1.ASPECTS, [row.model_dump() for row in artifacts.rows(Aspect, aspects)])
    assert cli("prune", "--keep", 1, "--dry-run").stdout == "Would free 0 MB.\n"


def test_a_model_folder_opens_whole(store, tmp_path):
    copy_model(store / "domains" / "hotel" / "1", tmp_path / "copy")
    assert len(verify(tmp_path / "copy").files) == 7
    extractor = promptaste.load(tmp_path / "copy")
    assert extractor.threshold == 0.6
    assert labels(*extractor.extract(["The room was great."])) == [("room", "great", "POS")]

    # The figures are those that release 0.2.0 gives.
    (edges,) = list(Network.load(tmp_path / "copy", torch.device("cpu")).start([["The", "room", "was", "great"]]))
    assert edges.sum((1, 2)) == pytest.approx([0.8109, 3.4701, 0.7663, 1.4098], abs=2e-4)
    assert edges[1, 6] == pytest.approx([0, 0, 0, 0.0563, 0.0146, 0.1177, 0], abs=2e-4)
    assert promptaste.load(tmp_path / "copy", device="cpu:0").extract(["Fine."])[0].status == "extracted"


@pytest.mark.parametrize(
    "earlier",
    [
        {"format": 2, "threshold": 0.5, "complaint_threshold": 0.2},
        {"format": 3, "policy": {"threshold": 0.5, "complaint_odds": 4, "tone_weight": 4}},
    ],
)
def test_an_earlier_model_keeps_its_leaning(model, tmp_path, earlier):
    folder = shutil.copytree(model, tmp_path / "model")
    stored = json.loads((folder / "promptaste.json").read_text())
    del stored["policy"]
    (folder / "promptaste.json").write_text(json.dumps(stored | earlier))
    extractor = promptaste.load(folder)
    complaint, praise = Weights(bias=math.log(4)), Weights(unhappy_review=-4)
    assert extractor.info.policy == Policy(threshold=0.5, complaint=complaint, praise=praise)
    assert ModelInfo.model_validate_json(extractor.info.model_dump_json()) == extractor.info
    assert extractor.extract(["It was busy."])[0].remarks[0].score == pytest.approx(1.2 / 1.9, abs=1e-4)


def test_a_recipe_that_was_deployed_with_keys_that_are_gone_opens(tmp_path):
    sent = load_recipe("default").model_dump(mode="json")
    sent["packaging"]["complaint_bias"], sent["training"]["complaint_weight"] = 0, 1
    sent["packaging"]["tone_weight"], sent["student"] = 4, None
    (tmp_path / "recipe.json").write_text(json.dumps(sent))
    files = {"mine.toml": inputs.keep([tmp_path / "recipe.json"])}
    assert recipe_here(DomainConfig(name="hotel", recipe="mine.toml"), files) == load_recipe("default")
    with pytest.raises(PromptasteError, match=r"complaint_bias, which is gone.*complaint_threshold"):
        vary(load_recipe("default"), packaging={"complaint_bias": 1})


def test_the_documented_commands_run_on_that_store(first_store, home, tmp_path, monkeypatch):
    shutil.copytree(first_store, home)
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(EXAMPLES, "reviews.csv")
    (tmp_path / "gold.txt").write_text(GOLD)
    (tmp_path / "export.csv").write_text(
        "hotel,stayed,liked,disliked\nA,01/02/2026,The room was great.,The staff was rude.\n"
    )

    def typed(line, **options):
        return cli(*shlex.split(line), **options).stdout

    typed("extract hotel export.csv --text-column liked --text-column disliked --out triplets.parquet")
    assert pd.read_parquet("triplets.parquet")[["row", "aspect", "hotel"]].values.tolist() == [
        [1, "room", "A"],
        [1, "staff", "A"],
    ]
    line = json.loads(typed("extract hotel@3 -", input="The staff were rude.\n"))
    assert holds({"row": 1, "status": "extracted", "reason": None, "english": True}, line)
    assert holds([{"aspect": {"text": "staff", "start": 4, "end": 9}, "polarity": "NEG"}], line["triplets"])

    typed("report hotel reviews.csv --out report.html")
    assert "staff" in (tmp_path / "report-topics.csv").read_text()
    assert list(tmp_path.glob("report-tables/*.csv"))
    dates = "--date-column stayed --date-order day-first"
    typed(f"report hotel export.csv --text-column disliked --by hotel {dates} --topic-map map.csv --out by.html")
    assert "rude" in (tmp_path / "by.html").read_text()
    assert "staff" in (tmp_path / "map.csv").read_text()

    typed("sample hotel reviews.csv --size 10 --out tasks.json")
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == 10
    assert (tmp_path / "tasks.xml").exists()
    assert json.loads(typed("evaluate hotel gold.txt --json"))[0]["scores"]["triplet"]["f1"] == 100

    listed = typed("versions hotel --lineage")
    assert all(part in listed for part in ("hotel@2 (current)", "F1 on 14res: 60.0", "Failed: finds", "assembly <-"))
    assert typed("rollback hotel") == "hotel@1 is now current.\n"
    assert typed("rollback hotel 3") == "hotel@3 is now current.\n"
    typed("prune --keep 1")
    assert [version.number for version in Versions("hotel").all()] == [1, 3]


@pytest.mark.parametrize(
    "line",
    [
        "build hotel --recipe smoke --reviews export.csv --text-column liked --seed 1",
        "build restaurant --merge laptop --gold 14res --gold 14lap --out models/both",
        "build hotel --labels other-corrected.json --gold corrected.json",
        "generate 'running shoes' --out shoes.parquet --recipe smoke --reviews a.csv --text-column a --seed 1",
        "reproduce --out paper --recipe paper --gold-dir gold --seed 1",
        "evaluate hotel 14res 14lap/dev --threshold 0.7",
        "extract hotel - --stdin-format csv --threshold 0.7 --device cuda",
        "report hotel export.csv --title Hotels --threshold 0.7",
        "sample hotel export.csv --out tasks.json --text-column liked --seed 1",
        "serve hotel --host localhost --port 8000 --threshold 0.7",
        "deploy promptaste.toml",
        "worker cpu --name one --healthcheck",
        "worker cuda --gpu 0",
    ],
)
def test_the_other_commands_and_options_are_understood(line):
    """The tests of builds, HTTP and the service run them."""
    name, *arguments = shlex.split(line)
    context = typer.main.get_command(app).commands[name].make_context(name, arguments)
    assert not context.args


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("load", "model threshold device"),
        ("recipes.load_recipe", "name"),
        ("recipes.vary", "recipe"),
        ("flows.build", "domain recipe reviews text_columns gold seed out merge labels"),
        ("flows.generate", "domain out recipe reviews text_columns seed"),
        ("flows.extract", "model file out text_columns threshold"),
        ("flows.report", "model file out text_columns threshold options"),
        ("flows.reproduce", "out recipe gold_dir seed"),
    ],
)
def test_functions_keep_their_names_and_the_order_of_their_parameters(name, parameters):
    module, _, function = f"promptaste.{name}".rpartition(".")
    signature = inspect.signature(getattr(importlib.import_module(module), function))
    assert list(signature.parameters)[: len(parameters.split())] == parameters.split()
    signature.bind(*parameters.split())


def test_the_documented_python_runs(store):
    import spacy

    extractor = promptaste.load("hotel", threshold=0.7)
    (result,) = extractor.extract(["The wifi was not good."])
    (t,) = result.triplets
    assert (t.aspect.text, t.aspect.start, t.aspect.end, t.opinion.text, t.polarity) == (
        "wifi",
        4,
        8,
        "not good",
        "NEG",
    )
    assert (result.status, result.reason, result.english, t.score > 0.7) == ("extracted", None, True, True)
    assert list(extractor.stream(iter([result.text]))) == [result]
    assert extractor.frame(pd.Series([result.text]))["opinion"].tolist() == ["not good"]
    nlp = spacy.blank("en")
    nlp.add_pipe("promptaste", config={"model": "hotel"})
    ((aspect, opinion, polarity, score),) = nlp(result.text)._.triplets
    assert (aspect.text, opinion.text, polarity, score) == ("wifi", "not good", "NEG", t.score)
    assert vary(load_recipe("default"), drafting={"drafts": 2400}).drafting.drafts == 2400


@pytest.mark.parametrize(
    "content",
    [
        *(f'extends = "{name}"' for name in ("smoke", "default", "large", "paper-cpu", "paper")),
        'aspects.seeds = ["late checkout"]\ndrafting.model = "HuggingFaceTB/SmolLM2-360M-Instruct"',
        '[[kernels.kernels]]\nname = "a"\npattern = "[(kudos|hats off)] to the <{aspect}>"\npolarities = ["POS"]',
        '[[kernels.kernels]]\nname = "a"\npattern = "[{attribute}] <{other}>"\nweight = 2\ntemperature = 3',
        'prompting.domain_prefix = ""\nopinions.contrast = 0\ncontext.postfix = true',
        "context.prefixed = 0\ncontext.merged = 0\ndrafting.drafts = 0\nkernels.opinion_free = 0",
        "substitution.variants = 0",
        "[parser]\nprojection = 0\nlstm_layers = 0\niterations = 0\nattention_heads = 0\nglove = ''",
        'heads = "parsed"\npipeline = "en_core_web_md"',
        'parser.encoder = "intfloat/e5-small-v2"\ntraining.encoder_learning_rate = 2e-4',
        "verify = false",
        "packaging.complaint_threshold = 0.2",
    ],
)
def test_the_documented_recipe_keys_load(tmp_path, content):
    (tmp_path / "mine.toml").write_text(content)
    assert load_recipe(tmp_path / "mine.toml").name == "mine"


def test_the_documented_service_keys_load(tmp_path):
    shutil.copyfile(EXAMPLES, tmp_path / "reviews.csv")
    (tmp_path / "gold.txt").write_text(GOLD)
    (tmp_path / "promptaste.toml").write_text("""
        silent_seconds = 180
        cuda_pool = {device = "cpu", worker_timeout = 600}
        [[domains]]
        name = "hotel"
        recipe = "default"
        cron = "0 3 * * 1"
        timezone = "Europe/London"
        reviews = "reviews.csv"
        text_columns = ["review"]
        gold = ["gold.txt"]
        tolerance = 1
        [domains.report]
        out = "hotel.html"
        file = "reviews.csv"
        by = ["hotel"]
        date_column = "date"
        date_order = "day-first"
        topic_map = "map.csv"
        model = "hotel@3"
    """)
    assert load_config(tmp_path / "promptaste.toml").domains[0].report.out == tmp_path / "hotel.html"
    assert load_config(ROOT / "examples" / "promptaste.toml").domains
