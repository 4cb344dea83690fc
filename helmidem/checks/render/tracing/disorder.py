"""Signs that Helm's own output has no fixed order. No call can be pinned for it, so it takes repeating to see."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from helmidem.chart.pack import helm_template
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.wrapped import wrapping
from helmidem.checks.subject import Subject
from helmidem.manifests.render import Render
from helmidem.support.threads import parallel_map

_KEY = re.compile(r"""\n( +)["']?([^\s:"'\d]*+\d[^\s:"']*+)["']?:\s""")
_PLAIN_RENDERS = 4  # for a call in a value, which is not repeated
_REPEATS = 200  # Go takes a map's entries in another order about one time in eight
_CALLS = {
    **{name: f"{name} (first .)" for name in ("toYaml", "mustToYaml")},
    **{name: f"(first .){name}" for name in (".AsConfig", ".AsSecrets")},
}


def disorderly_renders(subject: Subject) -> list[Render]:
    """More renders. In two, each call that may be at fault is repeated, and gives its first or last result by text."""
    chart, release = subject.chart, subject.release

    def render(pick: str | None) -> Render:
        if pick is None:
            return subject.render_untouched()
        copy = chart.edited(wrapping(chart, {name: _repeating(name, pick) for name in _used(subject.templates)}))
        return Render(release.post_rendered(helm_template(subject.helm, copy, release)))

    return parallel_map(render, ["first", "last", *[None] * _PLAIN_RENDERS])


def _used(templates: TemplateSet) -> list[str]:
    """The calls that the chart makes. An older Helm cannot even read the name of a newer function."""
    return [name for name in _CALLS if any(name in file.text for file in templates.files if file.kind == "template")]


def _repeating(name: str, pick: str) -> str:
    is_at_risk = "true" if name.startswith(".") else r"regexMatch `\d\pL\S*:` (first $all)"
    return (
        f"{{{{ $all := list ({_CALLS[name]}) }}}}{{{{ if {is_at_risk} }}}}{{{{ range $_ := until {_REPEATS} }}}}"
        f"{{{{ $all = append $all ({_CALLS[name].replace('first .', 'first $')}) }}}}{{{{ end }}}}{{{{ end }}}}"
        f"{{{{ sortAlpha $all | {pick} }}}}"
    )


def may_be_disorderly(templates: TemplateSet, render: Render) -> bool:
    documents = (document for document in render.documents if document.kind != "CustomResourceDefinition")
    return _base_names_clash(templates) or any(_has_circular_keys(document.text) for document in documents)


def _base_names_clash(templates: TemplateSet) -> bool:
    """Whether a glob matches two files of one base name.

    `AsConfig` and `AsSecrets` key files by base name, and any one of a clash may win.
    """
    for file in templates.files:
        if ".AsConfig" in file.text or ".AsSecrets" in file.text:
            for literal, pattern in re.findall(r"""\.Glob +("([^"]*)")?""", file.text):
                names = [path.rpartition("/")[2] for path in _matching(pattern if literal else "**", file.chart.files)]
                if len(set(names)) < len(names):
                    return True
    return False


def _matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """At least the files that the glob matches."""
    loose = re.sub(r"\{[^}]*\}", "*", pattern)
    return [
        path
        for path in paths
        if fnmatchcase(path, loose)
        and ("**" in pattern or path.count("/") == loose.count("/"))
        and not path.startswith("templates/")
    ]


def _has_circular_keys(text: str) -> bool:
    """Whether a map may have keys that Helm cannot put in one order.

    `toYaml` sorts 1g before 2g, 2g before 10g, and 10g before 1g. That takes two keys that agree up to a digit, after
    which one has a letter and the other a digit.
    """
    starts: dict[bool, set[tuple[str, str]]] = {True: set(), False: set()}
    for indent, key in _KEY.findall(text):
        for found in re.finditer(r"(?<=\d)[^\W_]", key):
            starts[found[0].isdigit()].add((indent, key[: found.start()]))
    return bool(starts[True] & starts[False])
