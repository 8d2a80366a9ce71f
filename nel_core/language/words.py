"""Splits text into words much as spaCy's English does, but in linear time whatever the text."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from nel_core.language import table, word_list
from nel_core.language.memo import Memo

BREAK = "\n"  # the word that stands between paragraphs, or a table's cells
LONGEST_WRAPPED_LINE = 100

_STATES = {name[:-1] for _, names in table("states.tsv") for name in names.split("|") if name.endswith(".")}
_ABBREVIATIONS = "|".join(map(re.escape, sorted(word_list("abbreviations.txt") | _STATES)))
_LETTER = r"[\w\u0300-\u036f\u00ad]"
_CLITIC = r"(?i:s|re|ve|ll|d|m)\b"
_WORD = rf"""
    [A-Z]?+[a-z]++(?![^\s,])
  | (?:https?://|www\.)\S+
  | [A-Z]{{2,5}}\.[A-Z]{{1,2}}(?=>|\)|\s[a-z])
  | (?:[A-Z]\.){{1,8}}(?:[A-Z]\b)?(?!\w) | (?:[a-z]\.){{2,4}}
  | (?=[A-Za-z]{{1,6}}\.)(?:{_ABBREVIATIONS})\.
  | \d{{1,20}}(?:[.,:]\d+)+
  | [A-Za-z]{{2,6}}(?=n['’]t\b) | n['’]t\b | (?<=[\w.\ ])['’]{_CLITIC}
  | {_LETTER}+(?:(?:&(?=[A-Z])|['’](?!{_CLITIC})|\.(?=com\b)|(?<=[A-Za-z])-(?=\d)){_LETTER}+)*
  | --+ | \.\.+ | [^\s\x00-\x1f]
"""
_UNWRAPPED = re.compile(rf"(?!\ )({_WORD} | [\t\n\r\u2028\u2029]\s*)", re.VERBOSE)
_WRAPPED = re.compile(rf"(?!\ )({_WORD} | (?:\n|\r(?!\n))\s+ | \t\s*)", re.VERBOSE)
_AS_WORD = Memo(lambda word: BREAK if word.isspace() else word[:60])  # one copy of each, with its hash worked out
_SENTENCE_ENDS = frozenset({".", "!", "?", "...", BREAK})
_QUOTES = frozenset("\"'“”‘’`()[]")


class Passage:
    """A headline or a body as words, each with its offsets."""

    def __init__(self, text: str) -> None:
        # In hard-wrapped text only a blank or indented line starts a paragraph.
        wrapped = max(map(len, text.splitlines()), default=0) <= LONGEST_WRAPPED_LINE
        parts = (_WRAPPED if wrapped else _UNWRAPPED).split(text)  # the gaps and the words by turns
        edges = list(accumulate(map(len, parts)))
        self.text, self.starts, self.ends = text, edges[:-1:2], edges[1::2]
        self.words = list(map(_AS_WORD.__getitem__, parts[1::2]))

    def surface(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The first and the stop of the words that these characters touch. For mere spaces they are the same."""
        first = bisect_right(self.ends, start)
        return first, max(first, bisect_left(self.starts, end))

    def trimmed(self, start: int, end: int) -> tuple[int, int]:
        """Those words, less "the" and the marks at their edges."""
        first, stop = self.covering(start, end)
        while first < stop and (self.words[first] == "the" or not self.words[first][0].isalnum()):
            first += 1
        while first < stop and not self.words[stop - 1][0].isalnum():
            stop -= 1
        return first, stop

    def opens_sentence(self, index: int) -> bool:
        for word in reversed(self.words[max(0, index - 4) : index]):
            if word not in _QUOTES:
                return word in _SENTENCE_ENDS
        return True


def is_ticker(words: list[str], index: int) -> bool:
    """The "BA" of "Boeing Co <BA>"."""
    return 0 < index < len(words) - 1 and (words[index - 1], words[index + 1]) == ("<", ">") and words[index].isupper()
