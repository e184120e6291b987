import gzip
import random
import struct
import subprocess
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.text import decode
from rebut.evidence.readers import Unreadable, read
from rebut.evidence.readers.text import split

JAPANESE = "売上高は前年より五パーセント増加しました。\n"
CODE = "total = price * count\n" * 400


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (text, encoding)
            for text in ("Plain words.\n", "Chiffre d’affaires : 12 M€\n", JAPANESE)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le")
        ),
        ("café", "cp1252"),
        ("Revenue rose 5% to €12m – “good”.\n", "cp1252"),
        ("It costs £40, or ¥7,000.\n", "cp1252"),
        ("A informação não é pública, ações são.\n" * 9, "cp1252"),
        ("Très bien, où est la crème brûlée à Noël?\n", "cp1252"),
        ("Przychody spółki wzrosły w ubiegłym roku o pięć procent.\n", "cp1250"),
        ("Tržby společnosti vzrostly o pět procent, ale zisk se příliš nezměnil.\n", "cp1250"),
        ("A bevétel öt százalékkal nőtt, a működési költség csökkent.\n", "cp1250"),
        ("José, Søren and Müller met in Besançon, à deux pas.\n", "cp1252"),
        ("Şirketin gelirleri geçen yıl yüzde beş arttı, ancak kârı değişmedi.\n", "cp1254"),
        ("Выручка компании выросла на пять процентов.\n", "cp1251"),
        ("Τα έσοδα της εταιρείας αυξήθηκαν πέρυσι.\n", "cp1253"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        (JAPANESE, "iso2022_jp"),
        pytest.param(f"{CODE}# {JAPANESE}{CODE}", "shift_jis", id="one-comment"),
        ("公司去年的收入增长了百分之五。\n", "gbk"),
        ("公司去年的收入增長了百分之五。\n", "big5"),
        ("회사의 매출은 작년에 증가했습니다.\n", "euc_kr"),
    ],
)
def test_text_is_read_in_its_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_line_ends_become_line_feeds():
    assert decode(b"a\r\nb\rc\n") == "a\nb\nc\n"


def test_utf8_that_was_cut_short_stays_utf8():
    assert decode(JAPANESE.encode()[:-2]) == JAPANESE[:-2] + "\ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("Sales rose.\n\0", "Sales rose.\n"),
        (
            "Café sales\0 rose 7\0" + "7% in the north, and fell in the south.",
            "Café sales  rose 7 7% in the north, and fell in the south.",
        ),
        ("Café sales\0 rose.\n", "Café sales  rose.\n"),
        ("started\n" + "\0" * 4096 + "restarted\n", "started\n restarted\n"),
    ],
    ids=range(4),
)
def test_a_few_stray_nuls_leave_text_text(saved, text, encoding):
    assert decode(saved.encode(encoding)) == text


def test_a_log_that_was_emptied_while_open_is_text():
    assert decode(bytes(9000) + b"rotated\n") == " rotated\n"


def test_a_coloured_log_is_text():
    log = "\x1b[31mfailed\x1b[0m\x07\n\x0c"
    assert decode(log.encode()) == log


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b"\xef\xbb\xbf \r\n", "empty"),
        ("a.txt", bytes(64), "binary"),
        ("a.bin", bytes(range(256)), "binary"),
        ("a.bin", b"\x00\x01\x02binary\x00", "binary"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + zlib.compress(CODE.encode()), "binary"),
        ("a.gz", gzip.compress(CODE.encode(), mtime=0), "binary"),
        ("a.tar", (b"name" + bytes(96)) * 9 + CODE.encode(), "binary"),
        ("a.raw", struct.pack("<2000h", *range(2000)), "binary"),
        ("download", b"%PDF-1.4\n1 0 obj\n", "a corrupt PDF"),
        ("a.doc", rb"{\rtf1\ansi Caf\'e9}", "in Rich Text Format"),
        ("a.ODT", b"PK\x03\x04\0\0", "in the .odt format"),
    ],
    ids=range(12),
)
def test_what_is_not_text_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(Unreadable) as caught:
        read(name, data)
    assert caught.value.cause == cause


@pytest.mark.parametrize("size", [200, 1001, 20_000])
def test_random_bytes_are_binary(size):
    for seed in range(20):
        with pytest.raises(Unreadable):
            decode(random.Random(seed).randbytes(size))


@given(st.binary())
def test_any_bytes_give_storable_text_or_a_cause(data):
    try:
        text = decode(data)
    except Unreadable as error:
        assert error.cause == "binary"
    else:
        assert b"\r" not in text.encode()


def test_passages_end_at_blank_lines():
    paragraph = "word " * 20 + "\n"
    passages = split((paragraph * 3 + "\n") * 6)
    assert [passage.locator for passage in passages] == ["lines 1-8", "lines 9-16", "lines 17-24"]


def test_a_long_line_is_split_between_sentences():
    passages = split("Sales rose 4.5% to $1,200 million. " * 100)
    assert {passage.locator for passage in passages} == {"line 1"}
    assert all(passage.text.endswith("million. ") for passage in passages)


@given(
    st.lists(st.tuples(st.sampled_from(["\n", "\n\n", " ", "x", "ab. ", "é\n", "\f"]), st.integers(1, 700)))
)
def test_passages_are_the_whole_text_and_lie_where_they_say(runs):
    text = "".join(piece * count for piece, count in runs)
    passages = split(text)
    assert "".join(passage.text for passage in passages) == text
    offset = 0
    for passage in passages:
        assert min(200, len(text)) <= len(passage.text) <= 900
        first = text[:offset].count("\n") + 1
        offset += len(passage.text)
        last = text[: offset - 1].count("\n") + 1
        assert passage.locator == (f"line {first}" if first == last else f"lines {first}-{last}")


def test_utf8_text_loads_no_library():
    code = "import sys, rebut.evidence.gather as g; g.read_document('a', 'é'.encode()); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"charset_normalizer", "pathspec", "pypdfium2", "lxml", "markdown_it"} & set(modules)
