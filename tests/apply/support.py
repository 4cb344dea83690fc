"""Small charts for `helmidem fix`, and a way to run it in the test's own process."""

import subprocess
from pathlib import Path

from click.testing import CliRunner

from helmidem.cli.main import helmidem
from tests.harness.run import chart

DEPLOYMENT = """
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ .Release.Name }}
    spec:
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
            - name: web
              image: web
              env:
                - name: PASSWORD
                  valueFrom:
                    secretKeyRef:
                      name: {{ .Values.auth.existingSecret | default .Release.Name }}
                      key: password
"""
SECRET = """
    {{- if not .Values.auth.existingSecret }}
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .Release.Name }}
    data:
      password: {{ randAlphaNum 16 | b64enc }}
    {{- end }}
"""


def web_chart(folder="charts/web", files=()):
    """Its password is random, unless `auth.existingSecret` names a Secret."""
    templates = {"templates/deployment.yaml": DEPLOYMENT, "templates/secret.yaml": SECRET}
    return chart(folder, {"values.yaml": 'auth:\n  existingSecret: ""\n', **templates, **dict(files)})


def token_chart(folder="charts/web", default="randAlphaNum 16"):
    """No Secret of the user's can take its token's place."""
    secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\ndata:\n  token: {{ %s | b64enc }}\n"
    return chart(folder, {"values.yaml": 'token: ""\n', "templates/secret.yaml": secret % default})


def run(*arguments, **options):
    """A HelmidemError is raised, where the program would print it and exit with 2."""
    return CliRunner().invoke(helmidem, list(map(str, arguments)), catch_exceptions=False, **options)


def git(*arguments, **options):
    subprocess.run(["git", *arguments], check=True, capture_output=True, **options)


def contents(folder="."):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file): file.read_bytes() for file in files}
