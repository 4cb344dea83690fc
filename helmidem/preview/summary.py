"""A transition as a report tells it."""

from helmidem.checks.render.upgrades.own_apis import DEFINITION
from helmidem.manifests.render import Resource
from helmidem.model.preview import ObjectChange
from helmidem.preview import applied, lines
from helmidem.preview.applied import ObjectUpdate
from helmidem.preview.secrecy import KnownSecrets, secrets_in_objects
from helmidem.preview.transition import Transition


def object_changes(transition: Transition, restarting: list[Resource]) -> tuple[ObjectChange, ...]:
    """Each object that really changes, with no secret in its lines."""
    updates = [update for update in transition.updates if update.action != "left"]
    touched = {update.after for update in updates}
    updates += [ObjectUpdate("updated", reloaded, reloaded) for reloaded in restarting if reloaded not in touched]
    changes = [_change(transition, update, update.after in restarting) for update in updates]
    texts = [line.text for change in changes for line in change.lines]
    hidden = iter(known_secrets(transition).hidden_in(texts) if texts else ())
    return tuple(
        change._replace(lines=tuple(line._replace(text=next(hidden)) for line in change.lines)) for change in changes
    )


def known_secrets(transition: Transition) -> KnownSecrets:
    objects = [one for one in (*transition.before.values(), *transition.after.values()) if one.kind != DEFINITION]
    in_values = (text for side in transition.sides for text in side.secret_texts)
    return KnownSecrets([*in_values, *secrets_in_objects(objects)], objects)


def _change(transition: Transition, update: ObjectUpdate, restarts: bool) -> ObjectChange:
    resource = update.resource
    side = transition.new if update.after else transition.old
    assert side
    group, kind, namespace, name = applied.key_of(resource, side.release.namespace)
    shown = [field for field in update.fields if not lines.follows_version(field, transition)]
    return ObjectChange(
        kind,
        transition.name_each_time(resource) or name,
        namespace,
        "added" if not update.before else "changed" if update.after else "removed",
        tuple(field.pointer for field in update.fields),
        restarts,
        group,
        bool(resource.hooks),
        tuple(lines.lines_of(update, shown)),
        len(shown) < len(update.fields),
    )
