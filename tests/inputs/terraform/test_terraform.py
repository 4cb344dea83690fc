import json
import subprocess
import sys
from pathlib import Path

import pytest

from helmidem.inputs.terraform.resource import HARMLESS_IN_PROVIDER, KEYS
from helmidem.reports.gap_words import gap_in_words
from tests.harness import opentofu
from tests.harness.gitops import deployed, echo_chart, mesh_chart
from tests.harness.passed_over import passed_over
from tests.harness.run import chart, checked, manifest, write


def release(body="", name="app", chart="./charts/echo"):
    return f'resource "helm_release" "{name}" {{\n  name = "{name}"\n  chart = "{chart}"\n{body}\n}}\n'


def save_files(files):
    write(".", {name: text.encode() for name, text in files.items()})


def reasons(*paths, **options):
    return [gap_in_words(entry.gap) for entry in passed_over(*paths, **options)]


CONFIGURATION = {
    "main.tf": r"""
variable "env" { default = "dev" }
variable "mixed" {
  type    = map(any)
  default = { on = false, name = "x" }
}
variable "texts" {
  type    = map(string)
  default = {}
}
variable "size" { type = number }
variable "teams" {
  type    = map(object({ replicas = optional(number, 2), tags = optional(set(string), []) }))
  default = { red = {}, blue = { replicas = "5", tags = ["b", "a", "b"] } }
}
locals {
  all    = [{ id = "a", n = 1 }, { id = "b", n = 2 }]
  prefix = "${var.env}-${lower("APP")}" // a comment
  base   = { "a.b" = 1.5, on = true, nothing = null, (var.env) = -3, text = "say \"hi\"\n$${not} %%{this} \u00e9" }
}
resource "terraform_data" "given" {
  for_each = toset(["k"])
  input    = "for-${each.key}"
}
module "naming" {
  source = "./modules/team"
  name   = "unused"
  enable = false
}
module "team" {
  source   = "./modules/team"
  for_each = var.teams
  name     = each.key
  settings = each.value
}
resource "helm_release" "app" {
  name      = local.prefix
  namespace = var.env == "prod" && !(var.size < 2) ? module.naming.space : "other"
  chart     = "${path.module}/charts/echo"
  values = [
    file("values.yaml"),
    templatefile("${path.module}/values.tftpl", { hosts = ["a", "b"], ports = { y = 2, x = 1 }, tls = false }),
    yamlencode(merge(local.base, { sum = var.size * 2 + 7 % 4, half = var.size / 2, "no" = "no" })),
    jsonencode({ up = [for i, h in ["p", "q", "r"] : "${i}${upper(h)}" if h != "q"] }),
    yamlencode({
      first = local.all[index(local.all.*.id, "b")].n, ids = local.all[*].id, one = local.all.*.id[1]
      read  = yamldecode(file("plain.yaml"))
      can   = [can(local.base.on), can(local.base.gone)], input = terraform_data.given["k"].input
    }),
    yamlencode({
      typed = [
        var.size > 9 ? "many" : false, var.size > 9 ? "${var.env}x" : 0, var.size > 9 ? 1 : 0, true == 1, -7 % 3,
        true ? { on = false, n = 1 } : { on = "x", n = 2 }, true ? { on = false, to = "x" } : {},
        true ? { a = { on = false } } : { a = { on = "x" } }, true ? false : null, var.mixed, true ? [1] : ["a", "b"],
        tolist([1, "a"]), tomap({ a = true, b = "b" }), toset([2, "10"]), coalesce(false, "a"), compact([1, ""]),
        lookup(var.texts, "a", false), lookup({ a = "x" }, "b", false), true ? { a = false } : var.texts,
        concat(tolist(["a"]), tolist([false])), concat(["a"], [false]), true ? toset([1]) : toset(["a"]),
        contains([1], true), max("10", 9), distinct([1, "1"]), join("-", ["a"], ["b"]), lookup({ "1" = "a" }, 1, "b"),
      ]
    }),
    <<-EOT
      here:
        found: ${try(local.base.missing, lookup(local.base, "on", "no"))}
        list: ${jsonencode({ for k, v in var.teams : k => v.replicas })}
        part: ${split("/", "x/y").1}-${format("%s=%d%%", "n", 4)}-${join("+", concat(["a"], ["b"]))}
        block: |
          ${indent(4, "one\ntwo")}
    EOT
  ]
  set      = [{ name = "s.n", value = 3 }, { name = "s.t", value = "3", type = "string" },
    { name = "d\\.e", value = true }]
  set_list = [{ name = "zones", value = ["a", "1"] }]
  set_sensitive = [{ name = "s.t", value = "hunter2" }]
}
""",
    "terraform.tfvars": 'env = "staging"\nsize = 1\n',
    "b.auto.tfvars": 'env = "prod"\nsize = "3"\n',
    "plain.yaml": "list: [1, {a: b}]\n",
    "values.yaml": "plain: no\nmode: 0755\n",
    "values.tftpl": """hosts:
%{ for host in hosts ~}
  - ${host}.example
%{ endfor ~}
ports:
  %{~ for name, port in ports ~}
  ${name}: ${port}
  %{~ endfor ~}
scheme: %{ if tls }https%{ else }http%{ endif }
""",
    "modules/team/main.tf": """
variable "name" {}
variable "enable" { default = true }
variable "settings" { default = null }
output "space" { value = "of-${var.name}" }
resource "helm_release" "this" {
  count  = var.enable ? 1 : 0
  name   = "${var.name}-${count.index}"
  chart  = "${path.module}/../../charts/echo"
  values = [yamlencode(var.settings)]
}
""",
}


def save_plan():
    opentofu.init()
    opentofu.run("plan", "-out=plan")
    Path("plan.json").write_text(opentofu.run("show", "-json", "plan"))


@pytest.mark.slow
def test_the_files_give_what_opentofus_own_plan_gives(echo):
    save_files(CONFIGURATION)
    from_files = {found.name: (found.namespace, found.values, found.release.unresolved) for found in deployed(".")}
    save_plan()
    planned = deployed(".", "plan.json")
    assert {found.release.origin.file for found in planned} == {"plan.json"}
    assert from_files == {found.name: (found.namespace, found.values, found.release.unresolved) for found in planned}
    assert sorted(from_files) == ["blue-0", "prod-app", "red-0"]
    assert from_files["prod-app"][1]["s"] == {"n": 3, "t": "hunter2"}
    assert all("hunter2" in found.release.secrets for found in planned if found.name == "prod-app")


@pytest.mark.slow
def test_a_plan_names_what_is_known_only_after_apply(echo):
    late = 'resource "terraform_data" "late" {}\n'
    body = 'values = ["a: 1"]\nset = [{name = "id", value = terraform_data.late.id}]'
    save_files({"main.tf": late + release(body) + release("namespace = terraform_data.late.id", "other")})
    save_plan()
    (found,) = deployed("plan.json")
    assert found.values == {"a": 1, "id": "unresolved"} and "only after apply" in gap_in_words(
        found.release.unresolved[0]
    )
    assert "other: its namespace depends on what is known only after apply" in reasons("plan.json")[0]


@pytest.mark.slow
def test_every_argument_of_the_real_provider_is_known():
    save_files({"main.tf": ""})
    opentofu.init()
    (schemas,) = json.loads(opentofu.run("providers", "schema", "-json"))["provider_schemas"].values()
    own, provider = schemas["resource_schemas"]["helm_release"]["block"], schemas["provider"]["block"]
    assert [gap.subject for gap in KEYS.gaps_in(dict.fromkeys(own["attributes"], 1))] == ["postrender"]
    assert provider["attributes"].keys() - HARMLESS_IN_PROVIDER.split() == {"experiments"}


def test_the_state_as_json(echo):
    resource = {"address": "module.a.helm_release.x", "mode": "managed", "type": "helm_release"}
    resource["values"] = {"name": "x", "namespace": "web", "chart": "./charts/echo", "values": ["token: abcdef"]}
    resource["sensitive_values"] = {"values": [True]}
    root = {"child_modules": [{"resources": [resource]}]}
    shown = {"format_version": "1.0", "terraform_version": "1.9.0", "values": {"root_module": root}}
    save_files({"state.json": json.dumps(shown), "cut.json": json.dumps(shown)[:90]})
    (found,) = deployed("state.json")
    assert (found.name, found.namespace, found.values) == ("x", "web", {"token": "abcdef"})
    assert "abcdef" in found.release.secrets
    assert "not the whole output" in deployed("cut.json")[0].error


def test_blocks_as_version_2_of_the_provider_has_them(echo):
    body = """
      set {
        name  = "a"
        value = 1
      }
      dynamic "set" {
        for_each = { b = "x", a = "2" }
        iterator = pair
        content {
          name  = pair.key
          value = pair.value
          type  = "string"
        }
      }"""
    save_files({"main.tf": "\ufeff" + release(body).replace("\n", "\r\n")})
    (found,) = deployed(".")
    assert found.values == {"a": "2", "b": "x"}
    assert (found.release.deployers, found.release.origin.line, found.namespace) == (("terraform",), 1, "default")


@pytest.mark.parametrize("reference", ["metadata[0].name", "metadata.0.name", "id"])
def test_a_namespace_that_another_resource_makes(echo, reference):
    namespace = 'resource "kubernetes_namespace" "web" {\n count = 1\n metadata {\n name = "web"\n }\n}\n'
    uid = 'values = ["uid: ${kubernetes_namespace.web[0].metadata[0].uid}"]'
    save_files({"main.tf": namespace + release(f"namespace = kubernetes_namespace.web[0].{reference}\n{uid}")})
    (found,) = deployed(".")
    assert found.namespace == "web" and "kubernetes_namespace.web" in gap_in_words(found.release.unresolved[0])


def test_remote_charts(server):
    in_repository = release(f'repository = "{server.url}"\nversion = "1.0.0"', "a", "echo")
    save_files({"main.tf": in_repository + release(f'repository = "{server.registry}"', "b", "echo")})
    assert [found.version for found in deployed(".")] == ["1.0.0", "1.1.0"]


@pytest.mark.slow
def test_a_folder_with_the_charts_name_wins_over_the_repository(server):
    echo_chart(Path("echo"), version="9.0.0")
    save_files({"main.tf": release(f'repository = "{server.url}"', chart="echo")})
    (found,) = deployed(".")
    save_plan()
    (planned,) = json.loads(Path("plan.json").read_text())["resource_changes"]
    assert found.version == planned["change"]["after"]["version"] == "9.0.0"


def test_an_unstable_chart_is_judged_for_terraform():
    mesh_chart("mesh")
    save_files({"main.tf": release(chart="./mesh")})
    assert checked(".", "--no-fix")["verdicts"] == {"terraform": "every-upgrade"}


@pytest.mark.parametrize(
    ("expression", "values", "named"),
    [
        ('"a: 1\\nb: x-${module.eks.name}"', {"a": 1, "b": "x-unresolved"}, "module.eks"),
        ("yamlencode({a = 1, b = [aws_vpc.main.id]})", {"a": 1, "b": ["unresolved"]}, "aws_vpc.main"),
        ('"a: 1\\n%{ if var.big }b: 2%{ endif }"', {"a": 1}, "var.big"),
        ('try(data.x.y.z, "a: 1")', {}, "data.x"),
        ('"a: ${cidrhost("10.0.0.0/8", 1)}"', {"a": "unresolved"}, "cidrhost()"),
        ('file("gone.yaml")', {}, "gone.yaml"),
        ('tolist([]) == [] ? "a: 1" : ""', {}, "types of the collections"),
        ("local.circle", {}, "local.circle"),
        ("aws_instance.all[*].id", {}, "aws_instance.all"),
    ],
)
def test_unknown_values_are_named_and_never_pass(echo, expression, values, named):
    declared = 'variable "big" {}\nlocals { circle = local.circle }\n'
    save_files({"main.tf": declared + release(f"values = [{expression}]")})
    (found,) = deployed(".")
    (unresolved,) = map(gap_in_words, found.release.unresolved)
    assert found.values == values and named in unresolved and "terraform show -json" in unresolved


def test_values_that_double_again_and_again_are_refused(echo):
    doubled = "".join(f"v{level + 1} = [local.v{level}, local.v{level}]\n" for level in range(40))
    save_files({"main.tf": f"locals {{\nv0 = 1\n{doubled}}}\n" + release("values = [yamlencode({a = local.v40})]")})
    assert "too large" in gap_in_words(deployed(".")[0].release.unresolved[0])


BIG = 'indent(5000000, "\\n")'
THOUSANDS = 'split(" ", indent(9000, "\\n"))'


@pytest.mark.parametrize(
    "expression",
    [
        'indent(99999999999999, "a\\nb")',
        f'replace({BIG}, " ", {BIG})',
        f"join({BIG}, {THOUSANDS})",
        "[for a in local.many : [for b in local.many : [for c in local.many : 1 if false]]]",
        '"%{for a in local.many}%{for b in local.many}%{for c in local.many}%{endfor}%{endfor}%{endfor}"',
        "[for n in " * 12 + "[99999999999]" + " : n * n * n * n * n * n]" * 12,
        'templatefile("self.tftpl", {})',
    ],
    ids=["indent", "replace", "join", "for", "template", "number", "templatefile"],
)
def test_what_would_fill_the_memory_or_never_end_is_refused(echo, monkeypatch, expression):
    monkeypatch.setattr("helmidem.inputs.terraform.budget._MOST_WORK", 600_000)
    text = f"locals {{ many = {THOUSANDS} }}\n" + release(f"values = [yamlencode({{a = {expression}}})]")
    save_files({"main.tf": text, "self.tftpl": '${yamlencode([for a in [1, 2] : templatefile("self.tftpl", {})])}'})
    assert "too large" in gap_in_words(deployed(".")[0].release.unresolved[0])


@pytest.mark.parametrize(
    ("value", "ignored", "moves", "is_whole"),
    [
        ("timestamp()", "[set]", False, True),
        ('"at-${uuid()}"', "all", False, True),
        ("timestamp()", "[\n  values, # set\n  set[1].value,\n]", False, True),
        ("timestamp()", "[set[0], set_list]", True, False),
        ('timestamp() == "x" ? 1 : 2', "[set]", False, False),
    ],
)
def test_ignore_changes_keeps_the_first_result(echo, value, ignored, moves, is_whole):
    body = f'set = [{{name = "a", value = 1}}, {{name = "b", value = {value}}}]\n'
    save_files({"main.tf": release(body + f"lifecycle {{\nignore_changes = {ignored}\n}}")})
    (found,) = deployed(".")
    assert (bool(found.release.moving_values), not found.release.unresolved) == (moves, is_whole)


def test_an_unknown_argument_is_named_and_a_harmless_one_is_not(echo):
    body = "atomic = true\ntimeout = data.a.b.c\ndepends_on = [module.x]\nnew_switch = true\nnothing = null"
    provider = 'provider "helm" {\nkubernetes {\nhost = module.eks.host\n}\nexperiments {\nother = true\n}\n}\n'
    save_files({"main.tf": provider + release(body) + release("lifecycle {\nenabled = false\n}", "off")})
    (found,) = deployed(".")
    assert [gap.subject for gap in found.release.unresolved] == ["new_switch", "provider.experiments.other"]


@pytest.mark.parametrize(("passed", "is_on"), [("", False), ("providers = { helm = helm.strict }", True)])
def test_a_module_has_the_provider_that_it_is_passed(echo, passed, is_on):
    providers = 'provider "helm" {}\nprovider "helm" {\nalias = "strict"\nexperiments {\nmanifest = true\n}\n}\n'
    save_files({"main.tf": providers + f'module "a" {{\nsource = "./a"\n{passed}\n}}', "a/main.tf": release()})
    assert deployed(".")[0].release.deployer_settings.renders_twice == is_on


def test_lookup_is_no_fix_under_the_manifest_experiment():
    secret = manifest("Secret", "a", password="{{ randAlphaNum 12 | b64enc }}")
    chart(Path("web"), {"templates/a.yaml": secret})
    save_files({"main.tf": 'provider "helm" {\nexperiments = {manifest = true}\n}\n' + release(chart="./web")})
    found = checked(".")
    (finding,) = found["findings"]
    assert found["verdicts"] == {"terraform": "fails"} and "manifest experiment" in " ".join(finding["advice"])
    assert ".Values." in finding["patch"] and 'lookup "' not in finding["patch"]


def test_a_timestamp_is_a_finding(echo):
    save_files({"main.tf": release('set = [{name = "at", value = "t${timestamp()}"}]')})
    assert "`set`" in checked(".")["findings"][0]["message"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (release("namespace = terraform.workspace"), "its namespace depends on terraform.workspace"),
        (release("count = length(data.a.b.ids)"), "whether it is installed depends on data.a"),
        (release(chart="./gone"), "no chart at ./gone"),
        (release("set = [1]"), "wrong type"),
        (release('password = "hunter2" ]'), "main.tf:4: not HCL"),
        ('provider "helm" {}\nmodule "addons" {\n source = "acme/addons/aws"\n}', "module.addons may install"),
        ('# helm\nmodule "self" {\n source = "./"\n}', "in a circle"),
        ('data "helm_template" "x" {}', "data.helm_template.x: it is not read"),
    ],
)
def test_what_cannot_be_told_is_passed_over(echo, text, reason):
    save_files({"main.tf": text})
    (found,) = reasons("main.tf")
    assert reason in found and "hunter2" not in found


def test_a_downloaded_module_is_followed():
    echo_chart(Path(".terraform/modules/addons/chart"))
    listed = {"Modules": [{"Key": "addons", "Dir": ".terraform/modules/addons"}]}
    without_helm = 'module "vpc" {\n source = "acme/vpc/aws"\n providers = { aws = aws }\n}'
    save_files(
        {
            "main.tf": 'provider "helm" {}\nmodule "addons" {\n source = "acme/addons/aws"\n}\n' + without_helm,
            ".terraform/modules/modules.json": json.dumps(listed),
            ".terraform/modules/addons/main.tf": release(chart="${path.module}/chart"),
        }
    )
    assert [found.name for found in deployed(".")] == ["app"] and reasons(".") == []


def test_variables_from_the_environment_and_override_files(echo, monkeypatch):
    monkeypatch.setenv("TF_VAR_space", "web")
    override = 'resource "helm_release" "app" {\n name = "renamed"\n}'
    save_files({"main.tf": 'variable "space" {}\n' + release("namespace = var.space"), "a_override.tf": override})
    assert [(found.name, found.namespace) for found in deployed(".", trust=True)] == [("renamed", "web")]
    assert "$TF_VAR_space, which is expanded only with --trust" in reasons(".")[0]


def test_a_strangers_files_read_nothing_outside(echo):
    save_files({"../outside.yaml": "a: 1", "main.tf": release('values = [file("../outside.yaml")]')})
    (found,) = deployed(".", untrusted=True)
    assert found.values == {} and "--untrusted" in gap_in_words(found.release.unresolved[0])


def test_a_fix_goes_into_the_last_values_file(echo):
    text = release('values = ["a: 1", file("v.yaml")]', "a") + release('values = [file("v.yaml"), "a: 1"]', "b")
    save_files({"v.yaml": "b: 2", "main.tf": text})
    in_file, in_hcl = (found.release for found in deployed("."))
    assert in_file.values_target == ("v.yaml", 1, (), "map", None) and "v.yaml" in in_file.read_from
    assert "helm_release.b" in in_hcl.values_target.refusal


def test_files_that_do_not_mention_helm_are_not_parsed(echo):
    save_files({"main.tf": 'resource "aws_vpc" "main" {}'})
    script = "import sys, helmidem; helmidem.check('.'); print('hcl2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
