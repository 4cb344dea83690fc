"""What a template is given as its dot, and when a subchart is rendered at all."""

from collections.abc import Mapping
from typing import Any

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Mount
from helmidem.explore.symbolic.algebra import applied, map_of
from helmidem.explore.symbolic.terms import OPAQUE, TRUE, Apply, Constant, Term, ValueAt, all_of, any_of, choice
from helmidem.support import values

# Scenarios give these their meaning.
IS_UPGRADE, REVISION, API_VERSIONS = Apply("IsUpgrade"), Apply("Revision"), Apply("APIVersions")


def dot_of(mount: Mount, path: str, templates: TemplateSet) -> Term:
    """What Helm gives the template at `path` in this chart as its dot."""
    release, depth = templates.release, len(mount.values_at)
    metadata = {str(key)[:1].upper() + str(key)[1:]: value for key, value in mount.chart.metadata.items()}
    subcharts = {
        other.values_at[-1]: dot_of(other, path, templates)
        for other in templates.mounts
        if len(other.values_at) == depth + 1 and other.values_at[:depth] == mount.values_at
    }
    return map_of(
        Values=ValueAt(mount.values_at, mount.values_at),
        Chart=Constant(metadata | {"Name": mount.values_at[-1] if depth else mount.chart.name, "IsRoot": not depth}),
        Release=map_of(
            Name=Constant(release.name),
            Namespace=Constant(release.namespace),
            Service=Constant("Helm"),
            IsUpgrade=IS_UPGRADE,
            IsInstall=applied("eq", IS_UPGRADE, Constant(False)),
            Revision=REVISION,
        ),
        Capabilities=map_of(APIVersions=API_VERSIONS, KubeVersion=OPAQUE, HelmVersion=OPAQUE),
        Template=Constant({"BasePath": f"{mount.source}templates", "Name": mount.source + path}),
        Files=OPAQUE,
        Subcharts=map_of(**subcharts),
    )


def is_enabled(mount: Mount, templates: TemplateSet) -> Term:
    """The `condition` and `tags` of this subchart, and of those above it."""
    if not mount.values_at:
        return TRUE
    *above, key = mount.values_at
    parent = next(other for other in templates.mounts if other.values_at == tuple(above))
    entries = (entry for entry in parent.chart.dependencies if (entry.get("alias") or entry.get("name")) == key)
    return all_of(is_enabled(parent, templates), _condition(next(entries, {}), parent, templates.settings))


def _condition(entry: Mapping[str, Any], parent: Mount, settings: Mapping[str, Any]) -> Term:
    tags = [ValueAt(("tags", str(tag))) for tag in entry.get("tags") or ()]
    is_tagged = any(values.dig(settings, "tags", str(tag.path[-1])) is not None for tag in tags)
    enabled = any_of(tags) if is_tagged else TRUE
    for condition in reversed(str(entry.get("condition") or "").replace(",", " ").split()):
        keys = tuple(condition.split("."))
        switch = ValueAt(keys if keys[0] == "global" else parent.values_at + keys)
        is_set = isinstance(values.dig(settings, *map(str, switch.path)), bool)
        enabled = switch if is_set else choice(applied("isPresent", switch), switch, enabled)
    return enabled
