"""Finds secrets by the name beside them, such as `password`."""

import re
from collections.abc import Iterator

from rebut.core.masking.values import NAME_END, Says, Span, is_generated, is_mixed, is_secret, says

_CODE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|cs|c|cc|cpp|h|hpp|php|dart|lua|exs?|tf|vue)$"
)
_SETTINGS = re.compile(r"\.(?:ya?ml|ini|cfg|conf|cnf|properties|env|jsonl?|ndjson)\b")
_NAME_START = re.compile(r"[\w.-]*")  # read backwards
_QUOTED = re.compile(
    r"""[bruNL@]?(\\?["'`]|\"\"\"|''')(?!["'`]{2})((?:(?!\1)[^\\\n]|(?!\1)\\.|\1\1(?=\w)){0,4000}+)\1"""
)
_WRAPPED = re.compile(r"""(["'])([^\s"'][^\n"']{0,200}\n[^\n"']{1,200})\1""")
_FIELD = re.compile(r"""\{[^}]*\}(?=;)|[^;"']+(?=[;"'])""")
_TRIPLE = re.compile(r"""("{3}|'{3})\s*([\s\S]{1,4000}?)\s*\1""")
_ASSIGNS = re.compile(
    r"""(?:\\?["'`]|\*\*)?\]?(?:[ ]string(?=[ ]=))?[ \t]*+
    (?: (?::[ \t]*[&\w][\w.\[\]|?&' ]{0,30}?|\[\d*\])[ \t]*=[ \t]*(?=[bru]?["'`])  # after a type
      | (?::=|=>|[=!]==?(?=[ \t]*["'])|=|:-(?=\S)|:(?!:))(?:\*\*(?=[ ]))?[ \t]*+ )""",
    re.VERBOSE,
)
# The value is an argument, or the field beside the one that holds the name.
_CALLED = re.compile(
    r"""\((?=["'])|["'],[ \t]*(?=["'][^\n]{0,200}?["']\))|["'][\])][ \t]*(?:or|\|\||\?\?)[ \t]*|[ \t]*(?:\|\||\?\?)[ \t]*"""
)
_BESIDE = re.compile(
    r"""["']?(?:,?[\s+-]{1,60}|[ ]\|[ ])(?:["']|[\w.\[\]]{1,200}\.)?(?:value|default)["']?[ \t]*[:=][ \t]*""",
    re.IGNORECASE,
)
_ELEMENT = re.compile(
    r"""["']?(?:[ ][^<>\n]{0,200})?>\s{0,80}(?:<value>|<string>)?(?:<!\[CDATA\[)?([^<\n]{1,4000}?)(?:\]\]>)?\s{0,80}</"""
)
_SPACED = re.compile(r"[ \t]+(?:(?:is|was|to)[ ]:?[ ]?)?")
_BLOCK = re.compile(r"(?:[|>][+-]?)?[ \t]*\r?\n")
_BLOCK_LINE = re.compile(r"([ +-]?[ \t]*+)(.*?)[ \t]*\r?$\n?", re.MULTILINE)
_REST = re.compile(r"(?:(?![ \t]+[#|][ \t]).){1,4000}")
_WORD = re.compile(r"""(?:(?!\\n|&\w+=|</|;\s*[\w ]+=|["'`](?!\w))\S){1,4000}""")
_EXPRESSION = re.compile(
    r"""[&*!]?[A-Za-z_][\w.:>-]*(?:[(\[<].*|[,;)]+)
      | [A-Za-z_]+(?:(?:\??\.|->|::)[A-Za-z_]+)+ | [*&!]+[A-Za-z_-]+ | [(\[{].*
      | (?i:[a-z_]*(?:password|passwd|secret|token|key|pwd?) | str|string|bytes|text|int|bool|boolean|any|await|new)""",
    re.VERBOSE,
)
_LINE_OPENING = re.compile(r"(?:.* \| )?[\s+#;/*>-]*(?:(?:export|set|ENV|ARG) +)?[\"']?(?:[\w.\[\]-]*\])?")
_TAKES_WORDS = re.compile(r"(?:^\W*(?:ENV|login \S+|machine .*) +|^[ \t+-]*)$")
_REACH = 300  # of a line, back from a name


def in_settings(text: str, file: str) -> Iterator[Span]:
    """As in `password: x`, `DB_PASS=x`, `Pwd=x;`, `<secret>x</secret>` or `--token x`."""
    file = file.lower()
    done = 0
    for found in NAME_END.finditer(text.encode("ascii", "replace").lower().decode()):
        if found.start() < done:
            continue
        before = text[max(found.start() - _REACH, 0) : found.start()].rpartition("\n")[2]
        own = len(next(_NAME_START.finditer(before[::-1]))[0])
        name, before = text[found.start() - own : found.end()], before[: len(before) - own]
        if said := says(name):
            for span in _Setting(text, name, said, before, file).values(found.end()):
                done = span[1]
                yield span


class _Setting:
    """One name that may have a value after it."""

    def __init__(self, text: str, name: str, said: Says, before: str, file: str) -> None:
        self.text, self.name, self.said, self.before = text, name, said, before
        self.is_settings = bool(_SETTINGS.search(file))
        self.is_script = file.endswith(("sh", "makefile"))
        is_code = bool(_CODE.search(file))
        self.opens_line = bool(_LINE_OPENING.fullmatch(before))
        in_string = before.count('"') % 2 or before.count("'") % 2
        self.is_code = (
            is_code and not (in_string and before[-1] not in "\"'") and not re.search("#|//", before)
        )
        self.in_string = bool(in_string)
        self.unless_mixed = min(said, Says.MAYBE)

    def values(self, end: int) -> Iterator[Span]:
        text = self.text
        if assigns := _ASSIGNS.match(text, end):
            if self.before.rstrip("\"'").endswith("? "):  # a choice between two names
                return
            if block := _BLOCK.match(text, assigns.end()):
                yield from self._below(block)
            else:
                yield from self._value(assigns.end(), assigns[0])
        elif beside := _BESIDE.match(text, end):
            yield from self._value(beside.end(), ": ")
        elif "<" in self.before and (element := _ELEMENT.match(text, end)):
            if re.search(r"""<(?:\w+:)?$|(?:name|key)=["']$""", self.before):
                yield from self._judged(*element.span(1), self.said)
        elif called := _CALLED.match(text, end):
            is_sure = self.name.rpartition(".")[2].isupper() or re.search(r"(?:^|\.)(?:set|with)", self.name)
            yield from self._quoted(called.end(), self.said if is_sure else self.unless_mixed)
        elif self.said == Says.SECRET or self.name.startswith("--"):
            yield from self._after_space(end)

    def _value(self, start: int, sign: str) -> Iterator[Span]:
        text = self.text
        if _TRIPLE.match(text, start) or _QUOTED.match(text, start):
            # In `input("Password: ")` the quote after the sign closes a string.
            if not (
                self.in_string and text[start] in self.before and sign[0] in ":=" and _closes(text, start)
            ):
                yield from self._quoted(start, self.said)
            return
        if not self.is_code and (wrapped := _WRAPPED.match(text, start)):
            yield from self._judged(*wrapped.span(2), self.said)
        elif (word := _WORD.match(text, start)) and (rest := _REST.match(text, start)):
            value, said = self._unquoted(word[0], rest[0].rstrip(), sign)
            offset = start + (value.startswith("{") and f"{value};" in rest[0])  # ODBC's braces
            yield from self._judged(offset, start + len(value) - (offset - start), said)

    def _unquoted(self, word: str, line: str, sign: str) -> tuple[str, Says]:
        """How far the value reaches into the rest of the `line`, and how readily it counts."""
        is_tight, mark = sign == "=", self.before.rstrip()[-1:]
        is_variable = self.opens_line and is_tight and self.name.isupper()
        if self.is_code and not is_variable:
            number = line.rstrip(",;")
            return number, self.said if number.isdigit() and len(number) > 4 else Says.NOTHING
        if is_tight and not self.opens_line and mark == ";" and (field := _FIELD.match(line)):
            return field[0], self.said  # of a connection string
        if self.opens_line and (self.is_settings or is_variable) and line[0] not in "*!&[{":
            has_more = self.is_script or re.search(r"[\s;]\w[\w ]*=|\s\\$", line)
            return word if has_more else re.sub(r"^(null|true|false|\d+),$", r"\1", line), self.said
        value = word if line == word and self.opens_line else word.rstrip(".,;?)]}")
        # `?password=x` in an address, `-e PASSWORD=x`, or the default in `${PASSWORD:-x}`.
        is_field = self.name.isupper() or self.name[0] == "-" or mark in tuple("?&\"'")
        if sign == ":-" or (is_tight and (is_field or line.startswith(f"{word};"))):
            return value, self.said
        if _EXPRESSION.fullmatch(word) and not (is_mixed(value) and value.isalnum()):
            return value, Says.NOTHING
        if self.opens_line and not self.name.istitle() and re.fullmatch(r"[\w-]+(?: [\w-]+){1,7}", line):
            return line, self.said if self.said == Says.SECRET else Says.NOTHING  # a passphrase
        is_last = value == line and (self.opens_line or "pass" in self.name.lower())
        return value, self.said if is_last else self.unless_mixed

    def _quoted(self, start: int, said: Says) -> Iterator[Span]:
        if quoted := _TRIPLE.match(self.text, start) or _QUOTED.match(self.text, start):
            yield from self._judged(*quoted.span(2), said)

    def _below(self, block: re.Match[str]) -> Iterator[Span]:
        """A block of YAML, or one value on the next line."""
        is_block = block[0][0] in "|>"
        if self.is_code and not is_block:
            return
        for line in _BLOCK_LINE.finditer(self.text, block.end()):
            if not is_block:
                if re.fullmatch(r"[^\s:=(]+={0,2}", line[2]):
                    yield from self._judged(*line.span(2), self.unless_mixed)
                return
            if len(line[1]) <= len(self.before):
                return
            if "-----" not in line[2]:
                yield from self._judged(*line.span(2), self.said)

    def _after_space(self, end: int) -> Iterator[Span]:
        """As in `--password x`, `PASSWORD 'x'`, `requirepass x` or "the password is x"."""
        gap = _SPACED.match(self.text, end)
        if not gap:
            return
        if _QUOTED.match(self.text, gap.end()):
            is_sql = (
                re.search(r"\b(?:USER|ROLE|WITH|user|role) ", self.before) and self.text[gap.end()] == "'"
            )
            is_sure = bool(is_sql) or self.name.startswith("--") or gap[0].strip() == "is"
            yield from self._quoted(
                gap.end(), self.said if is_sure and not self.is_code else self.unless_mixed
            )
        elif not self.is_code and (word := _WORD.match(self.text, gap.end())):
            value = word[0].rstrip(".,;?)")
            is_command = self.name.startswith("--") or bool(_TAKES_WORDS.search(self.before))
            if (is_command or gap[0].strip() or is_generated(value)) and not value.startswith(
                ("-", "(", "[")
            ):
                is_sure = (
                    self.name.startswith("--pass")
                    or "ENV " in self.before
                    or (self.is_settings and is_command)
                )
                said = self.said if is_sure and not value.isupper() else self.unless_mixed
                yield from self._judged(gap.end(), gap.end() + len(value), said)

    def _judged(self, start: int, end: int, said: Says) -> Iterator[Span]:
        if is_secret(self.text[start:end], said):
            yield start, end


def _closes(text: str, quote: int) -> bool:
    return not text[quote + 1 : quote + 2].isalnum()
