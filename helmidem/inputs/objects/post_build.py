"""Puts the variables of a Flux Kustomization's `postBuild` into the objects that it applies."""

from dataclasses import replace

from helmidem.inputs.files.documents import UNRESOLVED_TEXT, DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects import envsubst
from helmidem.inputs.objects.references import ObjectsByName, absent_note, data_of, made_up_for
from helmidem.model.gap import Gap
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError

_OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"
_NOT_SET = (
    "the variable {variable} has no value and no default, and was taken as empty; from Flux 2.9, "
    "Kustomization {applier} fails on that unless StrictPostBuildSubstitutions is off"
)


def substituted(document: DeployerObject, objects: ObjectsByName) -> DeployerObject:
    """Return the document after the `postBuild` of the Flux Kustomization that applies it."""
    applier, metadata = document.applier, document.root["metadata"]
    if not applier or "$" not in document.text:
        return document
    try:
        if any(metadata.at(section, _OPT_OUT).value == "disabled" for section in ("labels", "annotations")):
            return document
        return _Variables(applier, objects).put_in(document)
    except HelmidemError as error:
        return document.lacking(Gap("post-build", applier.name, str(error)))


class _Variables:
    """The variables of a Flux Kustomization."""

    def __init__(self, applier: DeployerObject, objects: ObjectsByName) -> None:
        post_build = applier.spec["postBuild"]
        self._texts: dict[str, str | None] = {}
        self._holders: dict[str, DeployerObject] = {}
        self._unread: list[str] = []
        self._absent: list[str] = []  # optional, and not among the files
        self._name = applier.name
        self._is_always = post_build["substituteStrategy"].text == "Always"
        for reference in post_build["substituteFrom"].items:
            label = f"{reference['kind'].text} {reference['name'].text}"
            try:
                if holder := objects.holder(reference, applier):
                    for key, entry in data_of(holder).items():
                        self._texts[key], self._holders[key] = entry.value, holder
                else:
                    (self._absent if reference["optional"].flag else self._unread).append(label)
            except HelmidemError:
                self._unread.append(label)
        for key in post_build["substitute"].map:
            self._texts[key], self._holders[key] = post_build["substitute"][key].text, applier

    def put_in(self, document: DeployerObject) -> DeployerObject:
        """Substitute the variables. Flux works on the YAML text, so a variable can become a number, a list or a map."""
        if "${" in document.text:
            left_out = (absent_note(f"substituteFrom {label}") for label in self._absent)
            document = replace(document, notes=(*document.notes, *left_out))
        if not (self._texts or self._unread or self._is_always):
            return document
        read_from, secrets = list(document.read_from), list(document.secrets)
        notes, unresolved = list(document.notes), list(document.unresolved)
        read_from += [file for holder in set(self._holders.values()) for file in holder.read_from]

        def value_of(name: str, has_default: bool) -> str:
            if name not in self._texts and self._unread:
                unresolved.append(Gap("unset-variable", name, ", ".join(self._unread)))
                return "" if has_default else UNRESOLVED_TEXT
            if name not in self._texts:
                if not has_default:
                    notes.append(_NOT_SET.format(variable=name, applier=self._name))
                return ""
            text, holder = self._texts[name], self._holders[name]
            if text is None:
                text, note = made_up_for(name, holder)
                notes.append(note)
            elif holder.kind == "Secret":
                secrets.append(text.replace("\n", ""))
            return text.replace("\n", "")

        body = yamlio.load(envsubst.substitute(document.text, value_of), "its text with the variables in it")
        return replace(
            document.changed(YamlNode(body, document.root.file).map),
            read_from=tuple(sorted(set(read_from), key=str)),
            secrets=tuple(secrets),
            notes=tuple(notes),
            unresolved=tuple(unresolved),
        )
