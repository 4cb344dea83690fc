"""An edit changes the lines that it must, and no other byte."""

import json

import pytest

from helmidem.apply.yaml_edit import NotEditableError, with_changes
from helmidem.apply.yaml_splices import Append, changed
from helmidem.model.release import ValuesTarget
from helmidem.support import yamlio

SECRET = {"auth": {"existingSecret": "web-auth"}}
NEW = "auth:\n  existingSecret: web-auth\n"

# Each is the text before, and the text after SECRET is merged into it.
VALUES_FILES = {
    "empty": ("", NEW),
    "comments alone": ("# mine\n---\n# more", "# mine\n---\n# more\n" + NEW),
    "empty braces": ("{}\n", NEW),
    "new key": ("a:   1  # one\n\n# end\n", "a:   1  # one\n" + NEW + "\n# end\n"),
    "no last line break": ("a: 'é😀'", "a: 'é😀'\n" + NEW.rstrip()),
    "wide indent": ("b:\n    c: [1,2]\n", "b:\n    c: [1,2]\nauth:\n    existingSecret: web-auth\n"),
    "sibling": ("auth:\n   user: x\nz: 1\n", "auth:\n   user: x\n   existingSecret: web-auth\nz: 1\n"),
    "double quotes": ('auth:\n  existingSecret: ""  # why\n', 'auth:\n  existingSecret: "web-auth"  # why\n'),
    "single quotes": ("auth:\n  existingSecret: ''\n", "auth:\n  existingSecret: 'web-auth'\n"),
    "no value": ("auth:\n  existingSecret: # why\nz:\n", "auth:\n  existingSecret: web-auth # why\nz:\n"),
    "null": ("auth: ~\nz: 1\n", NEW + "z: 1\n"),
    "empty map": ("auth: {}  # later\n", "auth:  # later\n  existingSecret: web-auth\n"),
    "after an empty value": ("z:\n\n# end\n", "z:\n" + NEW + "\n# end\n"),
    "flow": ("auth: { user: x }\n", "auth: { user: x, existingSecret: web-auth }\n"),
    "after a block": ("z: |\n  text\n\n# end\n", "z: |\n  text\n" + NEW + "\n# end\n"),
    "after a kept block": ("z: |+\n  text\n\n", "z: |+\n  text\n\n" + NEW),
    "after examples": ("z: []\n  # - a\n", "z: []\n  # - a\n" + NEW),
    "last document": ("auth: {}\n---\na: 1\n---\n", "auth: {}\n---\na: 1\n" + NEW + "---\n"),
    "key twice": ("auth: {}\nauth:\n", "auth: {}\n" + NEW),
    "alias": ("a: &a {u: x}\nauth: *a\n", "a: &a {u: x}\nauth:\n  <<: *a\n  existingSecret: web-auth\n"),
    "merge key": (
        "a: &a {auth: {u: x}}\n<<: *a\n",
        "a: &a {auth: {u: x}}\n<<: *a\nauth:\n  u: x\n  existingSecret: web-auth\n",
    ),
    "unused anchor": ("auth: &a\n  u: x\n", "auth: &a\n  u: x\n  existingSecret: web-auth\n"),
    "already there": ("auth: {existingSecret: web-auth}\n",) * 2,
}


def edit(text, change=SECRET, **target):
    return with_changes(text.encode(), [(ValuesTarget("mine.yaml", **target), change)]).decode()


@pytest.mark.parametrize(("before", "after"), VALUES_FILES.values(), ids=VALUES_FILES)
def test_a_values_file(before, after):
    assert edit(before) == after
    assert edit(after) == after
    if "\n" in before:
        assert edit("\ufeff" + before.replace("\n", "\r\n")) == "\ufeff" + after.replace("\n", "\r\n")


@pytest.mark.parametrize("value", ["no", "1e3", "", "a: b", "a\nb\n", " x", "*", 0, True, None, [], {}, [{"a": [1]}]])
@pytest.mark.parametrize("before", ["a: 1\n", "k: 'x'\n", "{a: 1}\n", "k:\n- old\nz: 1\n"])
def test_a_value_means_to_helm_what_was_asked(before, value):
    assert yamlio.load(edit(before, {"k": value})) == changed(yamlio.load(before), {"k": value})


def test_json_stays_json():
    before = json.dumps({"spec": {"values": {"a": 1}}}, indent=2)
    assert json.loads(edit(before, at=("spec", "values"))) == {"spec": {"values": {"a": 1, **SECRET}}}


def test_one_source_of_one_document():
    document = "spec:\n  sources:\n  - ref: x\n  - chart: web\n{}  project: p\n"
    helm = "    helm:\n      valuesObject:\n        auth:\n          existingSecret: web-auth\n"
    before = "---\n".join([document.format("")] * 3)
    after = edit(before, line=10, at=("spec", "sources", 1, "helm", "valuesObject"))
    assert after == "---\n".join([document.format(""), document.format(helm), document.format("")])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("|-\n    # mine\n    a: 1\n  \n    b: 2", "|-\n    # mine\n    a: 1\n  \n    b: 2\n"),
        ('"a: 1\\n"', "|\n    a: 1\n"),
        ("|\n    # nothing yet", "|\n    # nothing yet\n"),
        ("", "|\n"),
    ],
)
def test_values_inside_a_string(before, after, newline):
    before = f"helm:\n  values: {before}\n  z: 1\n".replace(": \n", ":\n").replace("\n", newline)
    after = f"helm:\n  values: {after}    auth:\n      existingSecret: web-auth\n  z: 1\n".replace("\n", newline)
    assert edit(before, at=("helm", "values"), form="text") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n- x\n", "a:\n- x\nrules:\n# hides\n- kind: Secret\n"),
        ("rules:\n  - kind: Job\n", "rules:\n  - kind: Job\n  # hides\n  - kind: Secret\n"),
        ("rules: []\n", "rules:\n  # hides\n  - kind: Secret\n"),
        ("rules: [{kind: Job}]\n", "rules: [{kind: Job}, {kind: Secret}]\n"),
        ("rules: [{kind: Secret}]\n",) * 2,
    ],
)
def test_items_are_appended_once(before, after):
    assert edit(before, {"rules": Append([{"kind": "Secret"}], "hides")}) == after


@pytest.mark.parametrize("values", ["", "  values: []\n", "  values:\n  - a.yaml\n"])
def test_an_item_that_is_not_there_yet_is_added(values):
    before = f"releases:\n- name: web\n{values}"
    files = yamlio.load(before)["releases"][0].get("values", [])
    after = edit(before, at=("releases", 0, "values", len(files)))
    assert yamlio.load(after) == {"releases": [{"name": "web", "values": [*files, SECRET]}]}


def test_an_anchor_that_others_use_is_left_alone():
    with pytest.raises(NotEditableError, match="an anchor there is used elsewhere"):
        edit("auth: &shared\n  user: x\nother: *shared\n")


def test_another_encoding_is_named():
    with pytest.raises(NotEditableError, match="save it as UTF-8"):
        with_changes("a: 1\n".encode("utf-16"), [(ValuesTarget("mine.yaml"), SECRET)])


@pytest.mark.parametrize("old", ['\n    # ask first\n    ""', " | # ask first\n    old", "\n  # ask first\n  - old"])
def test_a_comment_is_not_lost_with_the_value_that_is_replaced(old):
    with pytest.raises(NotEditableError, match="comment"):
        edit(f"auth:\n  existingSecret:{old}\n")


def test_each_change_goes_into_the_document_of_its_line():
    text = "# head\n---\nspec: {a: 1}\n---\n# none\n---\nspec:\n  b: |+\n    x\n\n--- {spec: {}}\n"
    changes = [(ValuesTarget("mine.yaml", line, ("spec",)), {"at": line}) for line in (1, 7, 11)]
    edited = yamlio.load_all(with_changes(text.encode(), changes))
    assert [found["spec"] for found in edited if found] == [{"a": 1, "at": 1}, {"b": "x\n\n", "at": 7}, {"at": 11}]
