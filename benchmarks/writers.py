"""What local writers cost and yield, for a domain that is built: python benchmarks/writers.py DOMAIN DRAFTS MODEL...

It prints every sentence, with a + before those that selection keeps.
"""

import sys
import time
from collections import Counter

from promptaste.labelling.by_network import label
from promptaste.recipes import load_recipe
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.manifest import Artifact
from promptaste.selection.selecting import DRAFTED, Selector
from promptaste.store.artifacts import lineage, rows
from promptaste.store.versions import Versions
from promptaste.tasks import models
from promptaste.text.sentences import sentences_of
from promptaste.writing.drafting import draft_reviews
from promptaste.writing.written import written_examples

if __name__ == "__main__":
    domain, count, *names = sys.argv[1:]
    manifests = lineage(Versions(domain).all()[-1].data)
    made = {m.plan.stage: Artifact(stage=m.plan.stage, key=key, digest="") for key, m in manifests.items()}
    aspects, network = list(rows(Aspect, made["aspect-prompting"])), models.network(made["general-training"])
    corpus, settings = list(written_examples()), load_recipe("default").drafting
    middling = next(prompt for prompt in settings.prompts if "3/5" in prompt)
    settings = settings.model_copy(update={"drafts": int(count), "prompts": (middling,)})
    for name in names:
        writer, started = models.causal_lm(name), time.process_time()
        drafts = [draft.text for draft in draft_reviews(writer, domain, aspects, settings, 0)]
        seconds = (time.process_time() - started) / len(drafts)
        sentences = list(label(network, list(sentences_of(drafts, DRAFTED, Counter()))))
        selector = Selector(network, corpus, network.vocabulary.is_one_token, Counter())
        kept = {row.text for row in selector.select(sentences, aspects, 0, 0)}
        print(*(f"{'+' if row.text in kept else ' '} {row.text}" for row in sentences), sep="\n")
        print(f"{name}: {seconds:.2f} CPU s a draft, {len(kept)} of {len(sentences)} sentences kept\n", flush=True)
        del writer
        models.release()
