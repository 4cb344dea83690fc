"""A release from the arguments of one `helm_release`, as Terraform's Helm provider installs it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from helmidem import values
from helmidem.errors import HelmidemError
from helmidem.inputs import remotes
from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.reader import Context
from helmidem.inputs.terraform.unknown import FileText, Unknown, as_text, made_up, unknown_from
from helmidem.inputs.yaml_node import YamlNode
from helmidem.model import Remote, ValueInput
from helmidem.model.release import DeployerSettings, Found, PassedOver, ValuesTarget
from helmidem.wording import some_of

SHOW_PLAN = "name the output of `terraform show -json PLAN`, saved beside the .tf files"
_IDENTITY = ("name", "namespace", "chart", "repository", "version")
_SECRET_SETTINGS = ("set_wo", "set_sensitive")
_SETTINGS = ("set", "set_list", *_SECRET_SETTINGS)  # the later wins
ARGUMENTS = (*_IDENTITY, *_SETTINGS, "values", "devel", "postrender", "disable_webhooks")


class HelmRelease(NamedTuple):
    """One instance of the resource, with its arguments evaluated."""

    address: str  # module.addons.helm_release.app["eu"]
    arguments: Mapping[str, Any]
    file: Path
    line: int
    root: Path  # the root module's folder, from which Terraform reads paths
    variant: str | None = None
    read_from: Sequence[Path] = ()
    secrets: Sequence[Any] = ()
    notes: Sequence[str] = ()
    advice: str = SHOW_PLAN  # how the user can make known what is unknown


def release_of(resource: HelmRelease, context: Context) -> Found:
    for name in _IDENTITY:
        if unknown := unknown_from(resource.arguments.get(name)):
            return _passed_over(resource, f"its {name} {hangs_on(unknown, resource.advice)}")
    builder = ReleaseBuilder(context, "terraform", "helm_release", YamlNode(None, resource.file, resource.line), ())
    with builder.reading():
        try:
            _read(resource, builder)
        except (TypeError, KeyError, AttributeError):
            raise HelmidemError("an argument is missing or of the wrong type; run `terraform validate`") from None
    return _passed_over(resource, builder.failure) if builder.failure else builder.release()


def hangs_on(unknown: Unknown, advice: str = SHOW_PLAN) -> str:
    return f"depends on {some_of(list(unknown.needs))}; {advice}"


def _passed_over(resource: HelmRelease, reason: str) -> PassedOver:
    return PassedOver(str(resource.file), resource.line, f"{resource.variant or resource.address}: {reason}")


def _text(resource: HelmRelease, name: str) -> str:
    value = resource.arguments.get(name)
    return "" if value is None else as_text(value).strip()


def _read(resource: HelmRelease, builder: ReleaseBuilder) -> None:
    arguments = resource.arguments
    builder.set(name=as_text(arguments["name"]), namespace=_text(resource, "namespace"))
    # Each root module has a provider of its own, so there is no telling that two share a cluster.
    builder.set(variant=resource.variant, cluster=f"terraform:{resource.root}")
    builder.read_from += resource.read_from
    builder.notes += resource.notes
    builder.hide(list(resource.secrets))
    _find_chart(resource, builder)
    _add_values(resource, builder)
    _add_settings(resource, builder)
    if arguments.get("disable_webhooks") is True:  # the provider's name for --no-hooks
        builder.set(deployer_settings=DeployerSettings(disabled_hooks=frozenset(("install", "upgrade"))))
    if arguments.get("postrender"):
        builder.unresolved.append("its postrender program is not run")
    if unknown := unknown_from([arguments.get(name) for name in ("values", *_SETTINGS)]):
        builder.unresolved.append(f"a part of its values {hangs_on(unknown, resource.advice)}")
    changing = {name: unknown_from(arguments.get(name)) for name in ("values", *_SETTINGS)}
    builder.set(moving_values=tuple(f"its `{name}`" for name, unknown in changing.items() if unknown and unknown.moves))


def _find_chart(resource: HelmRelease, builder: ReleaseBuilder) -> None:
    chart, repository = as_text(resource.arguments["chart"]).strip(), _text(resource, "repository")
    version = _text(resource, "version") or (">0.0.0-0" if resource.arguments.get("devel") is True else None)
    if "://" in chart:
        builder.pulls(Remote(chart, None, version))
    elif "://" in repository:
        builder.pulls(remotes.in_repository(repository, chart, version))
    else:
        reference = f"{repository}/{chart}" if repository and "/" not in chart else chart
        if (resource.root / reference).exists():
            builder.chart_at(builder.context.session.boundary.follow(resource.root / reference))
        elif reference.count("/") == 1 and not reference.startswith((".", "/")):
            builder.pulls(Remote(reference, None, version))
        else:
            raise HelmidemError(f"there is no chart at {reference}, from {resource.root}/")


def _add_values(resource: HelmRelease, builder: ReleaseBuilder) -> None:
    listed = resource.arguments.get("values") or []
    documents = [] if isinstance(listed, Unknown) else [document for document in listed if document]
    name = f"{resource.file} (values of {resource.address})"
    for document in documents:
        if isinstance(document, FileText):
            builder.add_values_file(document.path)
        elif not isinstance(document, Unknown):
            builder.add_values(document.encode(errors="replace"), name)
        elif _is_values(document.text):
            builder.add_values(document.text.encode(errors="replace"), name)
    if documents and isinstance(documents[-1], FileText) and ".terraform" not in documents[-1].path.parts:
        target = builder.target_file(documents[-1].path)
    else:
        refusal = f"its values are written in HCL; add the fix as the last entry of `values` in {resource.address}"
        target = ValuesTarget(str(resource.file), resource.line, refusal=refusal)
    builder.set(values_target=target)


def _is_values(text: str) -> bool:
    """Made-up text can stand for a scalar, but not for a whole block of YAML."""
    try:
        values.from_file(text.encode(errors="replace"), "")
    except HelmidemError:
        return False
    return True


def _add_settings(resource: HelmRelease, builder: ReleaseBuilder) -> None:
    by_path: dict[str, ValueInput] = {}
    for kind in _SETTINGS:
        listed = resource.arguments.get(kind) or []
        for setting in [] if isinstance(listed, Unknown) else listed:
            if isinstance(setting, Unknown) or isinstance(setting["name"], Unknown):
                continue
            if kind in _SECRET_SETTINGS and not isinstance(setting.get("value"), Unknown):
                builder.hide(setting.get("value"))
            by_path[setting["name"]] = _flag_for(setting, is_list=kind == "set_list")
    builder.values += by_path.values()


def _flag_for(setting: Mapping[str, Any], *, is_list: bool) -> ValueInput:
    """The provider hands name and value to Helm's parser unescaped."""
    value = made_up(setting.get("value"))
    if is_list:
        elements = value if isinstance(value, list) else [value]
        text = "{" + ",".join(as_text(element) for element in elements if element is not None) + "}"
    else:
        text = "" if value is None else as_text(value)
    flags = {"string": "--set-string", "literal": "--set-literal"}
    return ValueInput(flags.get(setting.get("type", ""), "--set"), f"{setting['name']}={text}")
