import random
from itertools import islice

import pytest

from promptaste.text.careless import carelessly
from promptaste.text.segmenting import WINDOW
from promptaste.text.words import split_words
from promptaste.writing.written import written_examples


@pytest.fixture(scope="module")
def tidy():
    return [example for example in islice(written_examples(), 1500) if len(split_words(example.text)) <= WINDOW]


def summaries(examples):
    return sorted(finding.summary for example in examples for finding in example.findings)


@pytest.mark.parametrize("seed", range(3))
def test_every_label_stays_and_every_run_fits_a_window(tidy, seed):
    made = list(carelessly(tidy, 1, random.Random(seed)))
    assert summaries(made) == summaries(tidy)
    assert len(made) < 0.7 * len(tidy)
    assert max(len(split_words(example.text)) for example in made) <= WINDOW
    assert not [example.text for example in made if example.text.endswith(".") and not example.spans]


def test_the_share_decides_how_many_stay_as_they_are(tidy):
    assert list(carelessly(tidy, 0, random.Random(0))) == tidy
    assert 0.7 < len(set(carelessly(tidy, 0.2, random.Random(0))) & set(tidy)) / len(tidy) < 0.9
