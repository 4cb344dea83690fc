"""Words for what a fault does: in the modes that are in use, and in those that a release may move to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from helmidem.checks.cluster.effects import DeployModes
from helmidem.checks.cluster.fault import Fault
from helmidem.checks.deployers import DEPLOYERS, Deployer
from helmidem.checks.rules.catalog import RULES
from helmidem.model.detail import Detail
from helmidem.model.findings import Verdict
from helmidem.support.wording import joined, some_of


def consequences(fault: Fault, verdicts: Mapping[str, Verdict]) -> tuple[str, ...]:
    """Say why a deployer refuses the object, which its verdict does not."""
    refusing = {DEPLOYERS[name].applies_with for name, verdict in verdicts.items() if verdict == "fails"}
    if fault.rule == "forced-replacement":
        return ()
    if fault.effects.helm4 == "conflict" and refusing:
        return ("once the other writer has changed it, Helm 4 refuses the upgrade over the conflict",)
    if fault.effects.helm3 == fault.effects.helm4 == "fails" and refusing:
        return ("once the other writer has changed it, the API server refuses to take the chart's value back",)
    if fault.effects.helm4 == "fails" and refusing:
        return ("a server-side apply, as in Helm 4, refuses the object",)
    if fault.effects.helm3 == "fails" and refusing - {"kubectl"}:
        return ("Helm 3 refuses the install, since the object already exists",)
    return ()


def note_on_other_modes(faults: Sequence[Fault], deployers: Sequence[Deployer], in_use: DeployModes) -> Iterator[str]:
    """Name the faults that do no harm as the release is deployed, with the mode in which they would."""
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for fault in faults:
        modes = (mode for deployer in deployers for mode in _modes_in_which_it_harms(fault, deployer, in_use))
        if harmful := joined(list(dict.fromkeys(modes))):
            places[fault.rule, harmful].append(f"{fault.resource.label} {fault.pointer}")
    for (rule, harmful), fields in places.items():
        yield Detail(f"{rule}: {RULES[rule].summary}, which would not settle with {harmful}: {some_of(fields, 3)}")


def _modes_in_which_it_harms(fault: Fault, deployer: Deployer, in_use: DeployModes) -> Iterator[str]:
    plain = in_use._replace(settings=in_use.settings._replace(compare_options=frozenset()))
    if deployer.applies_with == "kubectl":
        others = {
            "Argo CD's client-side apply": (plain, deployer._replace(sync_options=frozenset())),
            "Argo CD's ServerSideApply": (plain, deployer._replace(sync_options=frozenset({"ServerSideApply=true"}))),
        }
    elif deployer.applies_with == "helm-cli":
        others = {
            "Helm 3": (plain._replace(helm_major=lambda: 3), deployer),
            "Helm 4": (plain._replace(helm_major=lambda: 4), deployer),
        }
    else:
        return
    for mode, (modes, row) in others.items():
        if modes.verdict(row, fault.effects, fault.resource) != "stable":
            yield mode
