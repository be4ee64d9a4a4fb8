"""What is particular to a language, as far as splitting and screening its text needs it. words.toml explains each."""

import re
from collections.abc import Mapping
from typing import Any

from promptaste.text.english import opinion_vocabulary, word_lists


class Language:
    def __init__(self, code: str, data: Mapping[str, Any], opinions: frozenset[str] = frozenset()) -> None:
        def words(*names: str) -> frozenset[str]:
            return frozenset(word for name in names for word in data[name].split())

        self.code = code
        self.grammatical = words("function_words", "pronouns")
        self.titles, self.abbreviations = words("titles"), words("abbreviations")
        self.negated_stems, self.clitics, self.hosts = words("negated_stems"), words("clitics"), words("clitic_hosts")
        self.common = (opinions | self.grammatical | words("negators", "everyday")) - words("also_foreign")
        self.endings, self.reply_signs = tuple(words("endings")), words("reply_signs")

        part = {name: f"(?:{pattern})" for name, pattern in data["patterns"].items()}
        self.reply = re.compile(f"(?xi){part['greeting']}?{part['thanks']}")
        thanking = rf"{part['salutation']}\s*(?i:[^.!\n]{{0,60}}?{part['thanks']})"
        self.pasted_reply = re.compile(f"(?x){thanking}|{part['reply_label']}")
        self.placeholder = re.compile(rf"(?xi)\W*+{part['placeholder'].replace('WRITING', part['writing'])}\W*+")


ENGLISH = Language("en", word_lists(), opinion_vocabulary())
