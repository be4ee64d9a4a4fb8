"""Where the store is, and what a domain is called in it."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path

from platformdirs import user_data_path

from promptaste.schemas.errors import PromptasteError

LONGEST_DOMAIN = 80


def home() -> Path:
    return Path(os.environ.get("PROMPTASTE_HOME") or user_data_path("promptaste")).expanduser().resolve()


def domain_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not any(map(str.isalnum, name)):
        raise PromptasteError('The domain name is empty. Name what the reviews are about, such as "hotel".')
    if len(name) > LONGEST_DOMAIN or not name.isprintable():
        raise PromptasteError(f"A domain name is at most {LONGEST_DOMAIN} printable characters.")
    return name


def slug(domain: str) -> str:
    """Lower-case letters, digits and dashes: safe as a folder, a deployment's name and a Prefect artifact key."""
    name = " ".join(unicodedata.normalize("NFC", domain).casefold().split())
    plain = "-".join(re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()))
    if plain and plain.replace("-", " ") == name:
        return plain
    # Two names must not share a slug just because they differ only in what was dropped.
    return f"{plain[:40]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")
