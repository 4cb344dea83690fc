"""Values that SOPS, Sealed Secrets or a secret store keep from us."""

from helmidem.reports.gap_words import gap_in_words
from tests.harness.gitops import application, deployed, git_source, helm_release, save, thing
from tests.inputs.flux.test_helmrelease import ENCRYPTED, one

SOPS = {"sops": {"mac": ENCRYPTED}}


def made_up(found, *texts):
    is_noted = any("made-up text" in note for note in found.release.notes)
    return is_noted and not found.release.unresolved and all(text.startswith("encrypted") for text in texts)


def test_a_values_file_keeps_its_keys(echo):
    tree = {"db": {"password": ENCRYPTED, "port": ENCRYPTED.replace("str", "int"), "host": "plain"}}
    save(echo / "secrets.yaml", {**tree, **SOPS})
    save("app.yaml", application(git_source(valueFiles=["secrets.yaml"])))
    (found,) = deployed(".")
    assert made_up(found, found.values["db"].pop("password")) and found.values == {"db": {"port": 1, "host": "plain"}}
    assert found.release.values_target.file == "app.yaml"


def test_an_encrypted_switch_is_not_guessed_in_silence(echo):
    found = one({**helm_release(values={"on": ENCRYPTED.replace("str", "bool")}), **SOPS})
    assert "the switch spec.values.on is encrypted" in gap_in_words(found.release.unresolved[0])
    assert "sops" in found.release.values_target.refusal


def test_keys_at_target_paths(echo):
    references = [{"kind": "Secret", "name": name, "valuesKey": "k", "targetPath": name} for name in "abc"]
    stored = {"target": {"name": "c"}, "data": [{"secretKey": "k"}]}
    found = one(
        helm_release(valuesFrom=references),
        thing("v1", "Secret", "a", "apps", data={"k": ENCRYPTED}, **SOPS),
        thing("bitnami.com/v1alpha1", "SealedSecret", "b", "apps", spec={"encryptedData": {"k": "AgB"}}),
        thing("external-secrets.io/v1", "ExternalSecret", "other", "apps", spec=stored),
    )
    assert made_up(found, *found.values.values()) and len(set(found.values.values())) == 3
