"""The draft of a chart: the same with elliptic-curve keys, since one RSA key can take as long as a whole render."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from helmidem.analysis.net import NetRender, cast_net
from helmidem.analysis.subject import Subject
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.templates.instrumented import Edit
from helmidem.templates.sites import Mention
from helmidem.templates.sources import Source, edited

_MAKE_THEIR_OWN_KEY = ("genCA", "genSelfSignedCert", "genSignedCert")
_QUICK_KEY = "(genPrivateKey `ecdsa`)"


class Draft:
    """Its keys and certificates are real and new on each render, so what moves in the chart moves in it."""

    def __init__(self, chart: Chart, calls: Iterable[Mention]) -> None:
        edits: dict[Source, list[Edit]] = defaultdict(list)
        for call in dict.fromkeys(calls):
            if quicker := _quicker(call):
                edits[call.source] += quicker
        self._edited = {
            (source.file.chart, source.file.path): edited(source.text, own).encode(errors="surrogateescape")
            for source, own in edits.items()
        }
        self._originals: dict[Chart, Chart] = {}
        self.is_untouched = not edits
        self._chart = chart if self.is_untouched else self._copy_of(chart)
        self._archive = None if self._chart.as_on_disk else pack(self._chart)

    def render(self, helm: Helm, release: Release, env: Mapping[str, str] | None = None) -> Render:
        return Render(release.post_rendered(helm.template(release, self._archive, env=env)))

    def net(self, helm: Helm, release: Release) -> NetRender | None:
        """As `cast_net`. The mounts that it reports are those of the chart itself."""
        net = cast_net(helm, self._chart, release)
        if self.is_untouched or not (net and net.helm_view):
            return net
        mounts = [mount._replace(chart=self._originals[mount.chart]) for mount in net.helm_view.mounts]
        return net._replace(helm_view=net.helm_view._replace(mounts=mounts))

    def _copy_of(self, chart: Chart) -> Chart:
        files = {path: self._edited.get((chart, path), content) for path, content in chart.files.items()}
        copy = replace(chart, files=files, subcharts=list(map(self._copy_of, chart.subcharts)), as_on_disk=False)
        self._originals[copy] = chart
        return copy


class DraftSubject(Subject):
    """A subject whose first render is given, and whose others are of the draft."""

    def __init__(self, helm: Helm, chart: Chart, release: Release, draft: Draft, first: Render) -> None:
        self._draft, self._first = draft, first
        super().__init__(helm, chart, release, is_proof=True)

    def _first_render(self) -> NetRender:
        return NetRender(self._first)

    def _second_render(self) -> NetRender:
        return self._draft.net(self.helm, self.release) or NetRender(self.render_untouched())

    def render_untouched(self, env: Mapping[str, str] | None = None) -> Render:
        return self._draft.render(self.helm, self.release, env)


def _quicker(call: Mention) -> list[Edit]:
    """No edits for a call whose text may be printed, or whose last argument comes through a pipe."""
    word, end, text = call.operand, call.arguments_end, call.source.text
    if end is None or call.source.file.kind != "template" or call.in_literal:
        return []
    if text[: word.start].rstrip().endswith("|"):
        return []
    if call.name in _MAKE_THEIR_OWN_KEY:
        return [(word.start, word.end, f"{call.name}WithKey"), (end, end, f" {_QUICK_KEY}")]
    if call.name == "genPrivateKey" and text[word.end : end].strip() == '"rsa"':
        return [(end - len('"rsa"'), end, "`ecdsa`")]
    return []
