"""Table 6.8's patterns, over names and parts of speech. They use no tree."""

import re
from collections.abc import Iterator

from nel_core.extract.apposition.parse import Sentence
from nel_core.extract.apposition.phrases import QUOTES, Phrase, is_pause, name_at
from nel_core.extract.apposition.semantics import Apposition, noun_types
from nel_core.language import word_list
from nel_core.language.names import HONORIFICS, PLACE_OF_DEMONYM, normalise

# {…}h is the head and {…}a an attribute; # is a pause, and $ a pause or a word that ends the apposition.
PATTERNS = [
    "{PER}h # {NP (IN DT? (GPE|ORG))?}a $",
    "{DT JJ? (ROLE|RELATION)+}a #? {PER}h",
    "{(ORG|GPE)}h # {DT NP}a $",
    "{NP}a # {PER}h $",
    "{PER}h # {NP POS NP}a $",
    "{NE}h OPEN {NE (IN NE|POS NP)}a CLOSE",
    "{PER}h # {ORG NP}a $",
    "{RELATION}a # {PER}h $",
    "{PER}h # {(CD|NORP)}a $",
    "{PER}h # CD # {NP}a $",
    "{DT NORP? NOUN+}a {(ORG|GPE)}h",
    "{PER}h # {NP}a who",
    "{PER}h # {NP VBN TO VB NP}a $",
    "{PER}h # {NP IN VBG NP}a $",
    "{PER}h OPEN {AFFILIATION}a",
]

# A sentence becomes a symbol for each name or word, and each term above a pattern over the symbols.
_BASE = "d?[jcnrfhDPOLM]{0,6}[nrfhPOLM]"
_TERMS = {
    **{"PER": "h*P", "ORG": "O", "GPE": "L", "NORP": "D", "NE": "[POLM]", "NP": f"{_BASE}(?:&{_BASE})?"},
    **{"ROLE": "[rh]", "RELATION": "f", "AFFILIATION": "A", "NOUN": "[nr]", "DT": "d", "JJ": "j", "CD": "c"},
    **{"IN": "i", "POS": "s", "TO": "t", "VB": "b", "VBN": "v", "VBG": "g", "who": "w"},
    **{"OPEN": "<", "CLOSE": ">", "#": "[,<]", "$": "(?=[,<>e]|$)"},
    **{"{": "(", "}": ")", "(": "(?:", " ": ""},
}
_TAGS = {"DT": "d", "PRP$": "d", "JJ": "j", "JJS": "j", "HYPH": "j", "CD": "c", "IN": "i", "POS": "s", "CC": "&"}
_TAGS |= {"TO": "t", "VB": "b", "VBN": "v", "VBG": "g", "WP": "w", ".": "e", "UH": ","}
_WORDS = {
    **dict.fromkeys(HONORIFICS, "h"),
    **dict.fromkeys(word_list("relations.txt"), "f"),
    **dict.fromkeys(["that", "says", "said"], "e"),
    **{"(": "<", ")": ">", "d": "A", "r": "A"},
}
_NAMES = {"person": "P", "organisation": "O", "place": "L", "other": "M"}


def _compiled(pattern: str) -> re.Pattern[str]:
    named = re.sub(r"\{([^}]*)\}([ha])", r"{?P<\2>\1}", pattern)
    return re.compile(re.sub(r"\?P<.>|[A-Za-z]+|.", lambda term: _TERMS.get(term[0], term[0]), named))


_COMPILED = [_compiled(pattern) for pattern in PATTERNS]


def by_patterns(sentence: Sentence) -> list[Apposition]:
    units = list(_units(sentence))
    symbols = "".join(symbol for symbol, _ in units)

    def phrase(start: int, end: int) -> Phrase:
        last = start + len(re.split("[ivg]", symbols[start:end])[0]) - 1
        return Phrase(units[start][1].start, units[end - 1][1].stop, units[last][1][-1])

    matches = (match for pattern in _COMPILED for match in pattern.finditer(symbols))
    spans = {(match.span("h"), match.span("a")) for match in matches if _describes(match["a"])}
    # Where patterns differ only on the attribute's length, the longest stands.
    longest = {(head, start < head[0] or start): (start, end) for head, (start, end) in sorted(spans, key=_length)}
    return sorted(Apposition(phrase(*head), phrase(*attribute)) for (head, _), attribute in longest.items())


def _length(spans: tuple[tuple[int, int], tuple[int, int]]) -> int:
    return spans[1][1] - spans[1][0]


def _describes(attribute: str) -> bool:
    """Bare names side by side are a list, and a lone word must be a title, a number, a relation or a people."""
    return not re.fullmatch("[dh]*[POLM]+(&[dh]*[POLM]+)?|[^hcfDA]", attribute)


def _units(sentence: Sentence) -> Iterator[tuple[str, range]]:
    for i, (word, tag) in enumerate(zip(sentence.words, sentence.tags, strict=True)):
        if name := name_at(sentence, i):
            if i == name.first:
                is_demonym = normalise(" ".join(sentence.words[i : name.stop])) in PLACE_OF_DEMONYM
                yield "D" if is_demonym else _NAMES[name.type], range(i, name.stop)
        elif word not in QUOTES or tag == "POS":
            noun = tag.startswith("NN") and ("r" if "person" in noun_types(word) else "n")
            pause = is_pause(sentence, i) and ","
            yield _WORDS.get(word.lower().removesuffix(".")) or pause or noun or _TAGS.get(tag, "x"), range(i, i + 1)
