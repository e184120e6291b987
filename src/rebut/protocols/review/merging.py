"""Makes one finding of those that are the same fault."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from rebut.protocols.review.findings import Finding


def merged(findings: Sequence[Finding], same_as: Mapping[str, str], closed: set[str]) -> Iterator[Finding]:
    """Without those that repeat a `closed` id. Links may run in a circle, or name an id that does not exist."""
    same_as = {**_alike(findings), **same_as}
    groups = {id_: {id_} for id_ in (*(finding.id for finding in findings), *closed)}
    for one, other in same_as.items():
        if other in groups:
            joined = groups[one] | groups[other]
            groups.update(dict.fromkeys(joined, joined))
    members: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.state != "new" or not groups[finding.id] & closed:
            members.setdefault(min(groups[finding.id]), []).append(finding)
    for group in members.values():
        earlier = [each for each in group if each.state != "new"]
        new = [each for each in group if each.state == "new"]
        yield _as_one([*earlier[:1], *new], same_as)
        yield from earlier[1:]  # an earlier review told them apart


def _alike(findings: Sequence[Finding]) -> dict[str, str]:
    """Links that need no judge: the same lines under the same title."""
    firsts: dict[tuple[str, str], str] = {}
    links = {each.id: firsts.setdefault((each.place, each.title.casefold()), each.id) for each in findings}
    return {one: other for one, other in links.items() if one != other}


def _as_one(group: Sequence[Finding], duplicates: Container[str]) -> Finding:
    """Only the first can be from an earlier review, and it then keeps its id and fingerprint."""
    # A judge may dismiss a duplicate for being one, so any that it confirms speaks for the group.
    best = max(group, key=lambda each: (each.stands, each.id not in duplicates, each.rank))
    if (first := group[0]).state != "new":
        best = best.but(id=first.id, fingerprint=first.fingerprint, state="open") if best.stands else first
    others = (id_ for each in group for id_ in (each.id, *each.merged) if id_ != best.id)
    finders = (agent for each in group for agent in each.found_by)
    return best.but(found_by=tuple(dict.fromkeys(finders)), merged=tuple(others))


def in_order(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Those that stand come first, the worst at the top. Two faults in the same code get two fingerprints."""
    seen: Counter[str] = Counter()
    taken = {finding.fingerprint for finding in findings if finding.state != "new"}
    distinct = []
    for finding in sorted(findings, key=lambda each: (not each.stands, each.line)):
        fingerprint = code = finding.fingerprint
        while finding.state == "new" and fingerprint in taken:
            seen[code] += 1
            fingerprint = f"{code}:{seen[code]}"
        taken.add(fingerprint)
        distinct.append(finding.but(fingerprint=fingerprint))
    return tuple(
        sorted(
            distinct,
            key=lambda each: (not each.stands, each.ruling == "dismissed", -each.rank, each.file, each.line),
        )
    )
