"""No format of a preview holds a secret, or lets a chart's text steer a page or a log."""

import base64

import pytest
from markdown_it import MarkdownIt

from helmidem.preview.secrecy import masked_lines
from helmidem.reports.formats import preview_markdown
from helmidem.reports.render import PREVIEW_FORMATS, render_report
from tests.harness.run import manifest, write
from tests.preview.support import committed, edit, previewed

POD = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app, annotations: {seen: {{ .Values.plain | b64enc }} }}
    spec:
      template:
        spec:
          containers:
            - name: app
              image: postgres:{{ .Values.tag }}
              args: [--password, literalCANARYone, --token=literalCANARYone, --mode, {{ .Values.auth.value }}]
              env:
                - {name: API_KEY, value: literalCANARYone}
                - {name: OPTIONS, value: "-Dx={{ .Values.plain }}"}
                - {name: LEVEL, value: level-one}
"""


@pytest.mark.parametrize(
    "text",
    [
        "password: CANARY",
        'dbPassword = "CANARY and CANARY"',
        '{"user": "me", "api_key": "CANARY"}',
        "requirepass CANARY",
        "export SMTP_PWD=CANARY",
        "run --token CANARY",
        "java -Ddb.password=CANARY",
        "host=db;Password=CANARY;",
        "https://hooks.example/x?token=CANARY",
        "postgres://app:CAN/ARY@db/app",
        "https://CANARY@git.example",
        "root:CANARY@tcp(db)/app",
        "curl -u me:CANARY",
        "curl -H 'X: Bearer CANARYCANARY'",
        "<password>CANARY</password>",
        '<property name="password" value="CANARY"/>',
        "define('AUTH_KEY', 'CANARY');",
        "me:$2a$10$CANARYabcdefghijklmnop",
        "https://hooks.example/services/T0/B0/CANARYx1y2z3a4b5c6d7e8f9",
        "- name: DB_PASSWORD\n  value: CANARY",
        "- --password\n- CANARY",
        "token: |\n  CANARY\n\n  CANARY",
        "passwords:\n  alice: CANARY",
        "tokens:\n- CANARY",
        "-----BEGIN PRIVATE KEY-----\nCANARY\n-----END PRIVATE KEY-----",
    ],
)
def test_a_secret_is_known_by_its_context(text):
    assert "CAN" not in "".join(masked_lines(text)) and len(masked_lines(text)) == text.count("\n") + 1


@pytest.mark.parametrize(
    "text",
    [
        "image: registry.example/keycloak:26.1@sha256:" + "ab12" * 16,
        "url: https://db.example:5432/app?sslmode=require",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
        "- name: tls\n  secret:\n    secretName: web-tls",
        "- name: PASSWORD_FILE\n  value: /run/secrets/db",
        "auth:\n  enabled: true\nlevel: debug",
        "automountServiceAccountToken: false",
        "topologyKey: kubernetes.io/hostname",
    ],
)
def test_what_is_no_secret_stays_readable(text):
    assert masked_lines(text) == text.split("\n")


def test_no_format_holds_a_secret():
    committed(
        {
            "values.yaml": "plain: CANARYone\ntag: 16-one\nauth: {value: valueCANARYone}\n",
            "templates/pod.yaml": POD,
            "templates/secret.yaml": manifest("Secret", "app", a="{{ .Values.plain }}", user="postgres"),
            "templates/config.yaml": manifest("ConfigMap", "app", note="uses {{ .Values.plain }}"),
        }
    )
    for file in ("values.yaml", "templates/pod.yaml"):
        edit(f"app/{file}", "one", "two")
    report = previewed()
    for text in (render_report(report, name) for name in PREVIEW_FORMATS):
        assert "CANARY" not in text and base64.b64encode(b"CANARY").decode() not in text
    text = render_report(report)
    assert "postgres:16-one → postgres:16-two" in text and "level-one → level-two" in text
    assert text.count("hidden") >= 8


def test_a_charts_text_stays_text():
    hostile = '"```\\n</details><img src=x> [a](b) @team\\n::error::x\\n##[group]\\u001b[2J"'
    committed({"templates/it.yaml": manifest("ConfigMap", "it", a="plain")})
    write(
        "app",
        {
            "templates/it.yaml": manifest("ConfigMap", '"<b>`it"', a=hostile)
            + "---\n"
            + manifest("ConfigMap", "it", a=hostile)
        },
    )
    edit("app/Chart.yaml", "1.0.0", "1.0.1")
    report = previewed()
    page = MarkdownIt().render(render_report(report, "markdown"))
    assert "&lt;img src=x&gt;" in page and not any(tag in page for tag in ("<img", "<a ", "<b>", "</details>"))
    log = render_report(report)
    assert (
        "\x1b" not in log and "##[" not in log and not any(line.lstrip().startswith("::") for line in log.splitlines())
    )


def test_a_comment_that_is_too_long_keeps_the_consequences():
    def config(word):
        return manifest("ConfigMap", "it", **{f"line{number}": word * 20 for number in range(60)}) + "immutable: true"

    committed({"templates/it.yaml": config("old ")})
    write("app", {"templates/it.yaml": config("new ")})
    page = preview_markdown.render(previewed(), most_bytes=4000)
    assert len(page.encode()) <= 4000 and "upgrade-refused" in page and "does not fit" in page
