"""What a name says: its words, however they are joined, and their meanings."""

import re
import unicodedata
from functools import lru_cache

from thermowatch.files.wanted import split_unit
from thermowatch.setup.vocabulary import HEADINGS, WORDS

_LONGEST_NAME = 300
_LONGEST_WORD = 40
_TOKEN = re.compile(r"(?<![^\W_])(?=[A-F]*\d)[\dA-F]{10,}(?![^\W_])|\d+[.,]\d+(?= ?(?:m|ft)\b)|\d+|[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_SYMBOLS = "tq"  # as in Tamb and qhx
_FILLING = 2  # letters between the parts of a compound, or at its end


@lru_cache(maxsize=20_000)
def tokens(name: str) -> tuple[str, ...]:
    """Words in small letters without accents, and numbers. A serial number stays whole."""
    plain = "".join(
        sign for sign in unicodedata.normalize("NFKD", name[-_LONGEST_NAME:]) if not unicodedata.combining(sign)
    )
    return tuple(token.casefold() for token in _TOKEN.findall(_HUMP.sub(" ", plain)))


def is_named(name: str, *roles: str) -> bool:
    joined = "".join(tokens(split_unit(name)[0]))
    return any(joined in HEADINGS[role] for role in roles)


def meanings(words: tuple[str, ...]) -> frozenset[str]:
    """Two words that are one, as in `wet bulb` and `make up`, go together."""
    found: set[str] = set()
    at = 0
    while at < len(words):
        pair = "".join(words[at : at + 2])
        is_pair = at + 1 < len(words) and len(pair) > 4 and pair in WORDS
        found |= WORDS[pair] if is_pair else meaning(words[at])
        at += 1 + is_pair
    if {"flow", "temperature"} <= found:  # a heating engineer's flow temperature
        found = found - {"flow"} | ({"supply"} if "flow" in words else set())
    if found & {"wet_bulb", "dew_point", "humidity"}:
        found -= {"temperature", *(["other"] if "rel" in words else ())}
    return frozenset(found)


@lru_cache(maxsize=20_000)
def meaning(word: str) -> frozenset[str]:
    """A compound such as Vorlauftemperatur means all that its parts do."""
    if word in WORDS or len(word) > _LONGEST_WORD:
        return WORDS.get(word, frozenset())
    if word[0] in _SYMBOLS and len(word) > 2 and word[1:] in WORDS:
        return WORDS[word[0]] | WORDS[word[1:]]
    return _compound(word) or frozenset()


@lru_cache(maxsize=20_000)
def _compound(word: str, is_first: bool = True) -> frozenset[str] | None:
    """None unless known words make up all of it. Scripts that have no spaces may have anything between them."""
    is_spaceless = word > "⺀"
    for end in range(len(word), 0 if is_spaceless else 2, -1):
        if word[:end] in WORDS and (is_spaceless or end > 3 or len(word) - end > 3 or not is_first):
            for skip in range(_FILLING + 1 if end > 3 else 1):
                rest = word[end + skip :]
                if (others := _compound(rest, False) if rest else frozenset()) is not None:
                    return WORDS[word[:end]] | others
    return _compound(word[1:], False) or frozenset() if is_spaceless else None
