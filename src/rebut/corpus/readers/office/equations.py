"""Writes an equation on one line, from Office's OMML or OpenDocument's MathML."""

from collections.abc import Callable

from rebut.corpus.readers.office.package import Element, setting, tag
from rebut.corpus.readers.standing import marked
from rebut.corpus.readers.symbols import grouped

_OPERATORS = "=+−-±×·∙*<>≤≥≈,;)]} "


def _letters(run: Element) -> str:
    return "".join(text.text or "" for text in run.iterchildren("{*}t"))


def omml(element: Element, letters: Callable[[Element], str] = _letters) -> str:
    """Of `m:oMath`, or whatever holds it. `letters` reads one run."""
    name = tag(element)

    def each(child: str) -> list[str]:
        return [omml(found, letters) for found in element.iterchildren(f"{{*}}{child}")]

    def part(child: str) -> str:
        return "".join(each(child))

    def option(key: str, default: str) -> str:
        return setting(element, f"{{*}}{name}Pr/{{*}}{key}", default)

    match name:
        case "r":
            return letters(element).replace("-", "−")
        case "f":
            over = " choose " if option("type", "") == "noBar" else "/"
            return grouped(part("num")) + over + grouped(part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(grouped(part("e")), part("sub"), part("sup"))
        case "sPre":
            return _scripted(" ", part("sub"), part("sup")) + " " + part("e")
        case "limLow":
            return _scripted(part("e"), part("lim"), "")
        case "limUpp":
            return _scripted(part("e"), "", part("lim"))
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(each("e")) + option("endChr", ")")
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripted(option('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "func":
            return f"{part('fName')} {grouped(part('e'))}"
        case "acc" | "bar":
            return grouped(part("e")) + option("chr", "\u0302" if name == "acc" else "\u0305")
        case "m":
            return f"[{'; '.join(each('mr'))}]"
        case "mr" | "eqArr":
            return (", " if name == "mr" else "; ").join(each("e"))
        case "oMathPara":
            return "\n".join(each("oMath"))
    terms = [(tag(child), omml(child, letters)) for child in element if not tag(child).endswith("Pr")]
    return marked(_joined(terms), "struck") if name in ("del", "moveFrom") else _joined(terms)


def mathml(element: Element) -> str:
    terms = [(tag(child), mathml(child)) for child in element if not tag(child).startswith("annotation")]
    match tag(element), [text for _, text in terms]:
        case "mfrac", [above, below]:
            return f"{grouped(above)}/{grouped(below)}"
        case "msup" | "mover", [base, above]:
            return _scripted(grouped(base), "", above)
        case "msub" | "munder", [base, below]:
            return _scripted(grouped(base), below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _scripted(grouped(base), below, above)
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "msqrt", _:
            return _root(_joined(terms), "")
        case "mfenced", parts:
            return f"{element.get('open', '(')}{','.join(parts)}{element.get('close', ')')}"
        case "mtable", parts:
            return "; ".join(parts)
        case "mtr" | "mmultiscripts", parts:
            return ", ".join(parts)
    return (element.text or "").strip().replace("-", "−") + _joined(terms)


def _scripted(base: str, below: str, above: str) -> str:
    return base + (below and f"_{grouped(below)}") + (above and f"^{grouped(above)}")


def _root(base: str, degree: str) -> str:
    return f"{grouped(base)}^(1/{grouped(degree)})" if degree else f"√{grouped(base)}"


def _joined(terms: list[tuple[str, str]]) -> str:
    """A space keeps 2 and 1/3 from reading as 21/3, and 10^6 and 5 as 10^65."""
    parts: list[str] = []
    was_built = False
    for name, text in terms:
        if text:
            is_built = name not in ("r", "d", "mi", "mn", "mo", "mtext", "ins", "del")
            touches = parts and parts[-1][-1] not in f"{_OPERATORS}([{{" and text[0] not in _OPERATORS
            parts.append(f" {text}" if touches and (is_built or was_built) else text)
            was_built = is_built
    return "".join(parts)
