"""Places that shared one random result must share one source, and places that had different results must not."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import combinations

from helmidem.checks.assess import Assessment
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.tracing.blame import Spots
from helmidem.fixes.effect import harm_to
from helmidem.fixes.judge.before import Before, Use, affected, is_metadata
from helmidem.fixes.judge.comparison import STILL_RANDOM, Comparison, Successor
from helmidem.fixes.judge.lines import TELLING, is_pem, lines_of, readings
from helmidem.fixes.judge.view import OUTSIDE_KEY
from helmidem.manifests import references, secrets, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.pem import Certificate, certificates_in
from helmidem.manifests.references import names_secret
from helmidem.manifests.render import Resource
from helmidem.manifests.secrets import plain_text
from helmidem.model.harm import Harm, HarmKind


def splits(comparison: Comparison) -> Iterator[Harm]:
    before = comparison.before
    compared = {old for old, _ in affected(before.render, comparison.effect.after)}
    untouched = (
        Successor(word, use, STILL_RANDOM)
        for word, uses in before.uses.items()
        for use in uses
        if use.resource not in compared
    )
    by_word = defaultdict(list)
    for successor in _of_credentials([*comparison.successors, *untouched], before):
        by_word[successor.word].append(successor)
    made_up = {"\n".join(lines_of(str(own.value))) for own in comparison.effect.settings if not own.is_from_the_user}
    for group in by_word.values():
        pairs = (pair for pair in combinations(group, 2) if not _is_one_source(pair[0].source, pair[1].source, made_up))
        if split := next((pair for pair in pairs if _really_shared(before, *pair)), None):
            yield _harm(HarmKind.SPLITS, *split)


def mergers(comparison: Comparison) -> Iterator[Harm]:
    before = comparison.before
    for successors, were_apart in (
        (_of_credentials(comparison.successors, before), _are_unrelated),
        (comparison.taken_over, operator.ne),
    ):
        by_source = defaultdict(list)
        for successor in successors:
            by_source[successor.source, _namespace_of(successor)].append(successor)
        for (source, _), group in by_source.items():
            pairs = combinations(group, 2) if source != STILL_RANDOM else ()
            apart = ((one, other) for one, other in pairs if were_apart(one.word, other.word))
            if merged := next((pair for pair in apart if not before.are_twins(pair[0].word, pair[1].word)), None):
                yield _harm(HarmKind.MERGES, *merged)
    yield from _too_few_secrets(comparison)


def _too_few_secrets(comparison: Comparison) -> Iterator[Harm]:
    """Secrets that are named outside a pod keep their keys' names, so each needs a Secret of its own to replace it."""
    effect, objects = comparison.effect, comparison.effect.before.resources()
    read_by_pods = {use.target for user in objects if workloads.containers(user) for use in references.of(user)}
    holders: dict[str, dict[str, Resource]] = defaultdict(dict)
    for old in effect.given_up if effect.secret_names else ():
        if (old.kind, old.name) not in read_by_pods and any(names_secret(user, old, objects) for user in objects):
            for key, text in secrets.texts(old).items():
                holders[key][text] = old
    for key, by_text in holders.items():
        if len(by_text) > len(effect.provided):
            one, other, *_ = by_text.values()
            yield harm_to(HarmKind.MERGES, one, place=f"the key {key} as {other.label}")


def _of_credentials(successors: Iterable[Successor], before: Before) -> list[Successor]:
    """Those whose source is known. Certificates and their keys have a rule of their own, `split_certificates`."""
    return [one for one in successors if one.source and not (is_pem(one.word) or before.is_a_stamp(one.word))]


def _namespace_of(successor: Successor) -> str:
    """A Secret's name means another Secret in each namespace, and a value is the same in all."""
    return successor.use.resource.namespace if OUTSIDE_KEY.fullmatch(successor.source) else ""


def _is_one_source(one: str, other: str, made_up: set[str]) -> bool:
    """Two keys of one Secret are copied together, and of two placeholders the report says that they must be equal."""
    first, second = OUTSIDE_KEY.fullmatch(one), OUTSIDE_KEY.fullmatch(other)
    return one == other or {one, other} <= made_up or bool(first and second and first["name"] == second["name"])


def _are_unrelated(one: str, other: str) -> bool:
    """Whether two words hold different results, and not one result with a prefix, in base64 or in another case."""
    first, second = ("\n".join(readings(word)).lower() for word in (one, other))
    shared = SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
    return shared.size < min(TELLING, len(one), len(other))


def _really_shared(before: Before, one: Successor, other: Successor) -> bool:
    """A call that runs twice has one stand-in and two results, so the untouched chart must confirm it."""
    return not _real_results(before, one.word, one.use).isdisjoint(_real_results(before, other.word, other.use))


def _real_results(before: Before, word: str, use: Use) -> set[str]:
    lines = [line for line in before.seen_by(use.resource)[use.place].lines if word in line.random]
    filled = ((line, line.filled_in(real, {})) for line in lines for real in lines_of(before.real_text(use)))
    return {texts[line.random.index(word)] for line, texts in filled if texts}


def _harm(kind: HarmKind, *pair: Successor) -> Harm:
    one, other = sorted((successor.use for successor in pair), key=lambda use: is_metadata(use.place))
    elsewhere = "" if other.resource is one.resource else f" of {other.resource.label}"
    return harm_to(kind, one.resource, place=f"{one.place} as in {other.place}{elsewhere}")


def split_certificates(original: Assessment, proof: Assessment) -> set[str]:
    """The findings whose certificate or key now holds still, while its other half or its CA goes on moving."""
    makers = {finding: culprit for finding, culprit in original.culprits.items() if culprit.makes_certificates}
    left = [culprit for finding, culprit in makers.items() if finding in proof.culprits]
    if not left:
        return set()
    still_moving = Spots(spot for culprit in proof.culprits.values() for spot in culprit.differences)
    moving_signers = {certificate.subject for culprit in left for certificate in _certificates(culprit, original)}
    split = set()
    for finding, culprit in makers.items():
        if finding in proof.culprits:
            is_split = any(
                _holds_pem(move) and not still_moving.covering(spot) for spot, move in culprit.differences.items()
            )
        else:
            signed = (made for made in _certificates(culprit, original) if made.issuer != made.subject)
            is_split = any(certificate.issuer in moving_signers for certificate in signed)
        if is_split:
            split.add(finding)
    return split


def _holds_pem(difference: Difference) -> bool:
    return "-----BEGIN " in plain_text(difference.resource, difference.spot.pointer)


def _certificates(culprit: Culprit, original: Assessment) -> list[Certificate]:
    """The real ones, since a stand-in names no signer."""
    untouched = {resource.key: resource for resource in original.render.resources()}
    texts = (plain_text(untouched.get(move.resource.key), spot.pointer) for spot, move in culprit.differences.items())
    return [certificate for text in texts for certificate in certificates_in(text)]
