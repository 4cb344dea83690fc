import json

from tests.harness.releases import WEB, details

CLAIM = "service.beta.kubernetes.io/do-loadbalancer-name"


def test_a_claim_shared_with_a_service_elsewhere(site):
    def other_service(name, claimed):
        metadata = {"name": name, "namespace": f"{site.namespace}-other", "annotations": {CLAIM: claimed}}
        spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
        service = {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}
        site.cluster.kubectl("create", "--filename=-", input=json.dumps(service))

    site.cluster.kubectl("create", "namespace", f"{site.namespace}-other")
    other_service("rival", site.namespace)
    other_service("stranger", f"{site.namespace}-unrelated")
    other_service("its-rival", f"{site.namespace}-unrelated")
    site.deploy(site.chart(WEB), "--set-json", f"annotations={json.dumps({CLAIM: site.namespace})}")
    (finding,) = site.live("web", status=1)["findings"]
    assert finding["rule"] == "shared-claim"
    assert sorted(field["name"] for field in finding["fields"]) == ["rival", "web"]


def test_a_map_among_the_annotations_of_a_custom_resource(site):
    group = f"{site.namespace}.example.com"
    files = {
        "crds/mesh.yaml": f"""
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {{name: meshes.{group}}}
            spec:
              group: {group}
              scope: Namespaced
              names: {{kind: Mesh, plural: meshes}}
              versions:
                - name: v1
                  served: true
                  storage: true
                  schema:
                    openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}
            """,
        "templates/mesh.yaml": f"""
            apiVersion: {group}/v1
            kind: Mesh
            metadata: {{name: mesh}}
            spec:
              serviceAnnotations:
                example.com/id: {{valueFrom: {{secretKeyRef: {{name: ids, key: id}}}}}}
            """,
    }
    site.deploy(site.chart(files))
    release = site.live("web", "--fail-on=warning", status=1)
    finding, missing = release["findings"]
    assert (finding["rule"], missing["rule"], missing["severity"]) == (
        "non-string-metadata",
        "missing-secret",
        "warning",
    )
    assert list(details(finding)) == ["/spec/serviceAnnotations/example.com~1id"]
    assert not [note for note in release["notes"] if "skipped" in note]

    site.grant_reader("get,list,patch", f"secrets,meshes.{group}")
    assert any("apiservices" in note for note in site.live("web", user="reader", status=0)["notes"])
