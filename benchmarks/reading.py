"""Measures reading: a million rows in each streamed format, and what language identification loses and catches."""

import argparse
import csv
import gettext
import gzip
import json
import random
import re
import shutil
import tempfile
import time
from pathlib import Path

from measuring import DATA, PROMPTASTE, measure

from promptaste.reviews.reader import ReviewTable
from promptaste.text.identifying import is_foreign, segment
from promptaste.text.screening import screen
from promptaste.text.segmenting import sentence_words

FEW_TEXTS = Path(__file__).parent.parent / "tests" / "reviews.csv"
LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "da", "sv", "pl", "tr", "ru", "id", "fi", "ro")


def texts_of(path):
    return [text for review in ReviewTable(path) for text in review.texts.values() if not screen(text)]


def many_rows(model, count, folder):
    """Few distinct texts, so that the time is the reader's and the writer's rather than the model's."""
    texts = texts_of(FEW_TEXTS)

    def records():
        for n in range(count):
            yield {"id": str(n), "date": f"2024-{n % 12 + 1:02}-15", "rating": n % 5, "review": texts[n % len(texts)]}

    with (folder / "a.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "date", "rating", "review"])
        writer.writeheader()
        writer.writerows(records())
    with (folder / "a.csv").open("rb") as plain, gzip.open(folder / "a.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    with (folder / "a.jsonl").open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records())
    with (folder / "a.json").open("w") as file:
        file.writelines(("," if n else "[") + json.dumps(record) for n, record in enumerate(records()))
        file.write("]")
    for path in sorted(folder.glob("a.*")):
        out, home = folder / "out.jsonl", folder / f"home{path.suffix}"
        run = measure(PROMPTASTE, "extract", model, path, "--out", out, PROMPTASTE_HOME=home)
        print(f"{path.name}: {run.seconds:.0f} s, {run.cpu_seconds:.0f} s of CPU, {run.megabytes} MB", flush=True)


def translated_messages():
    """The system's own messages in other languages. They are no reviews, but are real text of every length."""
    messages = []
    for language in LANGUAGES:
        found = []
        for path in sorted(Path("/usr/share/locale", language, "LC_MESSAGES").glob("[!i]*.mo")):
            with path.open("rb") as file:
                try:
                    pairs = gettext.GNUTranslations(file)._catalog.items()
                except (OSError, ValueError, IndexError):
                    continue
            found += [
                new for old, new in pairs if old != new and not re.search(r"[-%_/<=\n\d]", new) and not screen(new)
            ]
        messages += random.Random(0).sample(found, min(300, len(found)))
    return messages


def languages():
    hotels = texts_of(DATA / "reviews" / "hotel-reviews.csv")
    electronics = texts_of(DATA / "reviews" / "electronics-reviews.txt")
    sentences = {text[s[0].start : s[-1].end] for text in hotels + electronics for s in sentence_words([text])[0]}
    messages = translated_messages()
    sets = {
        "hotel reviews": hotels,
        "electronics reviews, a few of them Spanish": electronics,
        "their sentences": [text for text in sentences if not screen(text)],
        "their sentences of up to 5 words": [text for text in sentences if len(text.split()) <= 5 and not screen(text)],
        "other languages, up to 3 words": [text for text in messages if len(text.split()) <= 3],
        "other languages, 4 words or more": [text for text in messages if len(text.split()) > 3],
    }
    segment(["Loading model"])
    for name, texts in sets.items():
        started = time.process_time()
        foreign = sum(is_foreign(*segment([text]).sentences) for text in texts)
        microseconds = 1e6 * (time.process_time() - started) / max(len(texts), 1)
        print(f"{name}: {foreign:,} of {len(texts):,} not English; {microseconds:.0f} us each, splitting included")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves them out")
    options = parser.parse_args()
    if options.rows:
        with tempfile.TemporaryDirectory() as folder:
            many_rows(options.model, options.rows, Path(folder))
    languages()


if __name__ == "__main__":
    main()
