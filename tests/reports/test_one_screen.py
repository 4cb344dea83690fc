"""The default report fits a screen, and ends in a command that works."""

import shlex

import click
import pytest

from helmidem.cli.invocation import FOR_THIS_RUN
from helmidem.cli.main import helmidem as program
from tests.ci.support import commit, stable
from tests.harness.programs import CHARTS
from tests.harness.run import chart, checked, helmidem, manifest, write

PASSWORD = """{{- define "password" -}}
{{- $found := lookup "v1" "Secret" .root.Release.Namespace .name -}}
{{- if $found }}{{ $found.data.password | b64dec }}{{ else }}{{ randAlphaNum 10 }}{{ end -}}
{{- end -}}
"""
APPLICATION = """
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: blog}
spec:
  destination: {name: in-cluster, namespace: web}
  source: {repoURL: https://git.example/fleet.git, path: blog}
"""


def workload(name, secret):
    return f"""---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: main, image: app}}]
      volumes:
        - name: secret
          secret:
            secretName: {secret}
"""


def blog(folder):
    """An application and its database, each with a password that `lookup` keeps and an existing Secret replaces."""
    files = {"templates/_helpers.tpl": PASSWORD, "values.yaml": "web: {existingSecret: ''}\ndb: {existingSecret: ''}"}
    for name in ("web", "db"):
        secret = manifest("Secret", name, password=f'{{{{ include "password" (dict "root" $ "name" "{name}") }}}}')
        own = f".Values.{name}.existingSecret"
        files[f"templates/{name}.yaml"] = f"{{{{- if not {own} }}}}\n{secret}{{{{- end }}}}\n" + workload(
            name, f'{{{{ {own} | default "{name}" }}}}'
        )
    return chart(folder, files)


def mesh(folder):
    """Six certificates, each in a template of its own, that cert-manager can issue instead."""
    files = {"values.yaml": "tls:\n  # helm or certmanager\n  method: helm\n"}
    for name in "abcdef":
        secret = manifest("Secret", name, **{"tls.crt": "{{ $c.Cert | quote }}", "tls.key": "{{ $c.Key | quote }}"})
        files[f"templates/{name}.yaml"] = (
            f'{{{{- if eq .Values.tls.method "helm" }}}}\n{{{{- $c := genSelfSignedCert "{name}" nil nil 9 }}}}\n'
            f"{secret}"
            '{{- else if eq .Values.tls.method "certmanager" }}\napiVersion: cert-manager.io/v1\nkind: Certificate\n'
            f"metadata: {{name: {name}}}\nspec: {{secretName: {name}, commonName: {name}, issuerRef: {{name: own}}}}\n"
            "{{- end }}\n" + workload(name, name)
        )
    return chart(folder, files)


def next_command(done):
    last = done.stdout.splitlines()[-1]
    assert last.startswith("Next: helmidem "), done.stdout
    return shlex.split(last, comments=True)[2:]


def test_the_next_command_asks_for_no_second_values_file(tmp_path):
    write(tmp_path, {"own.yaml": ""})
    last = helmidem("check", CHARTS / "mesh", "-f", "own.yaml", cwd=tmp_path).stdout.splitlines()[-1]
    assert last.startswith("Next: helmidem fix ") and last.endswith("mesh -f own.yaml")


def test_passwords_fit_in_45_lines_and_the_rest_is_in_the_details(tmp_path):
    blog(tmp_path / "blog")
    brief, details = (helmidem("check", "blog", *flags, cwd=tmp_path).stdout for flags in ([], ["--details"]))
    order = [
        "blog 1.0.0 is not idempotent",
        "error[random-value]",
        "These values fix it",
        "copy the installed",
        "Next:",
    ]
    assert sorted(order, key=brief.index) == order and len(brief.splitlines()) <= 45
    assert all(rest in details and rest not in brief for rest in ("kubectl create secret", "jsonPointers"))


def test_six_certificates_fit_in_60_lines_and_none_is_left_out(tmp_path):
    text = helmidem("check", mesh(tmp_path / "mesh")).stdout
    assert len(text.splitlines()) <= 60 and text.count("error[") == 1 and "method: certmanager" in text
    assert all(
        f"templates/{name}.yaml:2" in text and f"Secret/{name}: tls.crt and tls.key" in text for name in "abcdef"
    )


def test_a_stable_chart_is_one_line(tmp_path):
    unreached = manifest("ConfigMap", "a", stamp="{{ if .Values.stamp }}{{ now }}{{ else }}none{{ end }}")
    (line,) = helmidem("check", stable(tmp_path / "calm", {"templates/a.yaml": unreached})).stdout.splitlines()
    assert "is idempotent" in line and "--explore" in line and "helmidem live" in line


def test_the_next_command_for_a_chart_works_and_repeats_no_secret(tmp_path):
    blog(tmp_path / "my blog")
    write(tmp_path, {"YOUR-VALUES.yaml": ""})
    done = helmidem("check", "my blog", "--set", "on=true", "--set", "token=hunter2", "--strict", cwd=tmp_path)
    assert "hunter2" not in done.stdout and done.stdout.endswith("# with your own --set\n")
    words = [word.lower() if word in ("YOUR-RELEASE", "YOUR-NAMESPACE") else word for word in next_command(done)]
    assert words[:4] == ["fix", "my blog", "--set", "on=true"]
    assert "+  existingSecret:" in helmidem(*words, cwd=tmp_path).stdout


@pytest.mark.parametrize("arguments", [[], ["--pre-commit", "blog/values.yaml", "app.yaml"]])
def test_the_next_command_for_a_repository_works(arguments, tmp_path):
    blog(tmp_path / "blog")
    commit(tmp_path, {"app.yaml": APPLICATION})
    fixed = helmidem(*next_command(helmidem("check", *arguments, cwd=tmp_path)), cwd=tmp_path)
    assert "+++ b/app.yaml" in fixed.stdout, fixed.stderr


def test_the_next_command_patches_a_chart_that_no_value_fixes(tmp_path):
    chart(tmp_path / "key", {"templates/a.yaml": manifest("Secret", "a", key="{{ randBytes 9 | sha256sum }}")})
    done = helmidem("check", "key", cwd=tmp_path)
    assert "64 new hexadecimal characters" in done.stdout and "checksum" not in done.stdout
    assert "+++ b/key/templates/a.yaml" in helmidem(*next_command(done), cwd=tmp_path).stdout


def test_a_missing_field_is_not_blamed_on_a_value_beside_it(tmp_path):
    claim = "  volumeClaimTemplates:\n    - metadata:\n        name: {{ .Values.disk }}\n      spec: {}\n"
    store = workload("a", "a").replace("Deployment", "StatefulSet") + claim
    chart(tmp_path / "blog", {"templates/a.yaml": store, "values.yaml": "disk: data"})
    write(tmp_path, {"app.yaml": APPLICATION + "  syncPolicy: {syncOptions: [ServerSideApply=true]}\n"})
    (finding,) = checked("app.yaml", "--no-fix", cwd=tmp_path)["findings"]
    assert (finding["rule"], finding["value"]) == ("added-field", None)


@pytest.mark.parametrize("name", program.list_commands(None))
def test_help_has_two_examples_and_describes_every_flag(name):
    command = program.get_command(None, name)
    assert all(flag.help for flag in command.params if isinstance(flag, click.Option))
    text = command.get_help(click.Context(command))
    examples = text.partition("Examples:\n")[2].partition("\n\n")[0].splitlines()
    assert len(examples) == 2 and all(f"helmidem {name}" in example for example in examples)
    assert all(flag.opts[-1] in text for flag in command.params if isinstance(flag, click.Option))


def test_fix_takes_each_flag_that_the_next_command_repeats():
    of_check, of_fix = ({flag.name for flag in program.get_command(None, name).params} for name in ("check", "fix"))
    assert of_check - of_fix <= FOR_THIS_RUN
