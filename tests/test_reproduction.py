import csv
from collections import Counter

import pytest
from conftest import GOLD, cli

from promptaste.evaluation.gold import BENCHMARKS, SPLITS, benchmark_file, read_gold
from promptaste.formats.aste_v2 import parse_lines
from promptaste.reproduction import experiments
from promptaste.reproduction.claims import claims
from promptaste.reproduction.tables import gold_statistics, tables
from promptaste.schemas.scores import Evaluation, Score

# Ten models are trained, so each gets the least that still passes through every stage of the paper.
RECIPE = """
verify = false
heads = "parsed"
general = { written = 0 }
kernels = { sentences = 40, opinion_free = 0, phrases = { judged = { POS = ["{predicate}"], NEG = ["{predicate}"] } } }
drafting = { drafts = 0 }
training = { epochs = 1 }
fine_tuning = { epochs = 1, patience = 1 }
"""


def published_results(ablated=None):
    """The paper's own figures, as if we had measured them."""

    def evaluation(data, file):
        subset = experiments.PUBLISHED["table-2"].get(data) or experiments.PUBLISHED["table-3"][data]
        whole = experiments.PUBLISHED["table-1"].get(data, {}).get(file, [64.0, 61.0, 62.0])
        values = dict.fromkeys(experiments.READINGS.values(), (ablated or {}).get(data, subset[file])) | {
            "triplet": whole
        }
        scores = {m: Score(precision=p, recall=r, f1=f, predicted=0, gold=0) for m, (p, r, f) in values.items()}
        return Evaluation(gold=file, texts=0, scores=scores)

    files = experiments.PUBLISHED["table-3"] | experiments.PUBLISHED["table-2"]
    return experiments.Outcomes(
        recipe="paper",
        seed=0,
        scores={data: {file: evaluation(data, file) for file in names} for data, names in files.items()},
        gold=dict.fromkeys(BENCHMARKS, parse_lines(GOLD, "")),
        aspects={"restaurant": Counter(staff=1), "laptop": Counter(room=1), experiments.NO_PREFIX: Counter(end=1)},
        opinions={"restaurant": {"POS": Counter(good=1)}, experiments.NO_CONTRAST: {"POS": Counter(good=1, bad=1)}},
    )


def test_no_claim_fails_on_the_paper_s_own_figures_and_each_stands_beside_itself():
    results = published_results()
    assert {claim.verdict for claim in claims(results)} == {"Held", "Too close to call"}
    rows = [row for name, table in tables(results).items() if name != "table-4" for row in table.rows]
    assert len(rows) == 12 + 2 * 16 + 2 * 4
    assert all(row[-6:-3] == row[-3:] for row in rows)


@pytest.mark.parametrize(("f1", "verdict"), [(55, "Held"), (61, "Too close to call"), (70, "Did not hold")])
def test_a_claim_s_verdict_follows_the_figures(f1, verdict):
    found = {claim.statement: claim.verdict for claim in claims(published_results({experiments.POSTFIX: [0, 0, f1]}))}
    assert found["F1 falls with postfix filling"] == verdict


def test_gold_statistics_agree_with_the_paper(shared_data):
    for name, published in experiments.PUBLISHED["table-4"].items():
        gold = [e for split in SPLITS for e in read_gold(benchmark_file(name, split, shared_data / "aste-v2"))]
        assert gold_statistics(gold) == pytest.approx(published, rel=0.08)


def test_reproduce_writes_every_file_and_publishes_no_version(drill, prefect, tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.toml").write_text(f'extends = "{drill}"{RECIPE}')
    command = "reproduce", "--recipe", "tiny.toml", "--gold-dir", "gold", "--out", "out"
    assert "Name the folder that holds 14res" in cli(*command, ok=False).stderr
    for name in BENCHMARKS:
        (tmp_path / "gold" / name).mkdir(parents=True)
        for split in SPLITS:
            (tmp_path / "gold" / name / f"{split}_triplets.txt").write_text(GOLD)
    cli(*command)

    out = tmp_path / "out"
    names = [*(f"table-{n}.csv" for n in range(1, 5)), "figure-6.png", "figure-7.png", "index.html"]
    assert sorted(path.name for path in out.iterdir()) == sorted(names)
    assert (out / "figure-7.png").read_bytes().startswith(b"\x89PNG")
    page = (out / "index.html").read_text()
    assert (page.count("<table>"), page.count("data:image/png")) == (5, 2)
    statistics = list(csv.reader((out / "table-4.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[2] for row in statistics[1:6]] == ["9", "6.0", "24", "1.0", "12"]
    # The five data sets need three sets of aspects, and each ablation changes the data.
    assert [len(list(home.glob(f"artifacts/{stage}/*"))) for stage in ("aspect-prompting", "assembly")] == [3, 5]
    assert not (home / "domains").exists()
