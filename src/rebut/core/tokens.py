"""Token counts without a tokenizer. They err on the high side, so that a fitted prompt fits."""

_DIGITS = b"0123456789"
_MARKS = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\n"


def estimate_tokens(text: str) -> int:
    plain = text.encode("ascii", "ignore")
    digits = len(plain) - len(plain.translate(None, _DIGITS))
    marks = len(plain) - len(plain.translate(None, _MARKS))
    # Many tokenizers spend a token on each digit, on the space before a number, and on each character outside ASCII.
    return round((len(plain) - digits - marks) / 4 + digits * 1.2 + marks * 0.75 + len(text) - len(plain))


def head(text: str, tokens: int) -> str:
    """The start of `text` that fits in `tokens`."""
    while (size := estimate_tokens(text)) > max(tokens, 0):
        text = text[: max(0, min(len(text) - 1, len(text) * tokens // size))]
    return text


def fair_shares(sizes: list[int], total: int) -> list[int]:
    """Split `total` so that small items stay whole and large ones get equal parts of the rest."""
    shares = [0] * len(sizes)
    for rank, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], max(total, 0) // (len(sizes) - rank))
        total -= shares[index]
    return shares
