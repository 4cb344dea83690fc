"""A message loses its secrets, and keeps the names of keys."""

import pytest

from helmidem.model.release import RenderSpec
from helmidem.support.redact import redact

CHART = {
    "values.yaml": b"passwordKey: admin-password\ntoken: blue-moon-rising",
    "templates/secret.yaml": b"data:\n  admin-password: {{ .Values.token }}\n  user: admin # blue moon rising",
}


@pytest.mark.parametrize(
    ("message", "secrets", "shown"),
    [
        ("it lacks the key admin-password", [], "it lacks the key admin-password"),
        ("it lacks the key admin-password", ["admin"], "it lacks the key admin-password"),
        ("admin may not log in", ["admin"], "<hidden> may not log in"),
        ("got admin-password", ["admin-password"], "got <hidden>"),
        ("got blue-moon-rising", [], "got <hidden>"),
    ],
)
def test_a_key_that_the_templates_spell_out_is_no_secret(message, secrets, shown):
    assert redact(message, RenderSpec(chart="web", chart_files=(CHART,)), secrets) == shown
