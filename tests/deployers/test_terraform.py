import json
import subprocess
import sys
from pathlib import Path

import pytest

from helmidem.helm.install import install
from tests.support.gitops import deployed, echo_chart, mesh_chart
from tests.support.passed_over import passed_over
from tests.support.programs import ROOT
from tests.support.run import checked, write


def release(body="", name="app", chart="./charts/echo"):
    return f'resource "helm_release" "{name}" {{\n  name = "{name}"\n  chart = "{chart}"\n{body}\n}}\n'


def save_files(files):
    write(".", {name: text.encode() for name, text in files.items()})


def reasons(*paths, **options):
    return [entry.reason for entry in passed_over(*paths, **options)]


CONFIGURATION = {
    "main.tf": r"""
variable "env" { default = "dev" }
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


@pytest.fixture
def tofu(tmp_path):
    program = install("opentofu=1.11.5", ROOT / ".tools/opentofu") / "tofu"
    plugins = install("terraform-provider-helm=3.1.2", ROOT / ".tools/terraform-provider-helm").parent / "plugins"

    def run(*arguments):
        env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
        done = subprocess.run([program, *arguments], capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def plan():
        required = (
            'terraform {\n required_providers {\n helm = { source = "registry.terraform.io/hashicorp/helm" }\n}\n}'
        )
        save_files({str(file.parent / "versions.tf"): required for file in Path().rglob("main.tf")})
        run("init", f"-plugin-dir={plugins}")
        run("plan", "-out=plan")
        Path("plan.json").write_text(run("show", "-json", "plan"))

    return plan


@pytest.mark.slow
def test_the_files_give_what_opentofus_own_plan_gives(echo, tofu):
    save_files(CONFIGURATION)
    from_files = {found.name: (found.namespace, found.values, found.release.unresolved) for found in deployed(".")}
    tofu()
    planned = deployed(".", "plan.json")
    assert {found.release.origin.file for found in planned} == {"plan.json"}
    assert from_files == {found.name: (found.namespace, found.values, found.release.unresolved) for found in planned}
    assert sorted(from_files) == ["blue-0", "prod-app", "red-0"]
    assert from_files["prod-app"][1]["s"] == {"n": 3, "t": "hunter2"}
    assert all("hunter2" in found.release.secrets for found in planned if found.name == "prod-app")


@pytest.mark.slow
def test_a_plan_names_what_is_known_only_after_apply(echo, tofu):
    late = 'resource "terraform_data" "late" {}\n'
    body = 'values = ["a: 1"]\nset = [{name = "id", value = terraform_data.late.id}]'
    save_files({"main.tf": late + release(body) + release("namespace = terraform_data.late.id", "other")})
    tofu()
    (found,) = deployed("plan.json")
    assert found.values == {"a": 1, "id": "unresolved"} and "only after apply" in found.release.unresolved[0]
    assert "other: its namespace depends on what is known only after apply" in reasons("plan.json")[0]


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
    assert "not the whole output" in deployed("cut.json")[0].release.error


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
    assert found.namespace == "web" and "kubernetes_namespace.web" in found.release.unresolved[0]


def test_remote_charts(server):
    in_repository = release(f'repository = "{server.url}"\nversion = "1.0.0"', "a", "echo")
    save_files({"main.tf": in_repository + release(f'repository = "{server.registry}"', "b", "echo")})
    assert [found.version for found in deployed(".")] == ["1.0.0", "1.1.0"]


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
        ("local.circle", {}, "local.circle"),
        ("aws_instance.all[*].id", {}, "aws_instance.all"),
    ],
)
def test_unknown_values_are_named_and_never_pass(echo, expression, values, named):
    declared = 'variable "big" {}\nlocals { circle = local.circle }\n'
    save_files({"main.tf": declared + release(f"values = [{expression}]")})
    (found,) = deployed(".")
    (unresolved,) = found.release.unresolved
    assert found.values == values and named in unresolved and "terraform show -json" in unresolved


def test_values_that_double_again_and_again_are_refused(echo):
    doubled = "".join(f"v{level + 1} = [local.v{level}, local.v{level}]\n" for level in range(40))
    save_files({"main.tf": f"locals {{\nv0 = 1\n{doubled}}}\n" + release("values = [yamlencode({a = local.v40})]")})
    assert "too large" in deployed(".")[0].release.unresolved[0]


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
    assert [(found.name, found.namespace) for found in deployed(".")] == [("renamed", "web")]
    assert "var.space" in reasons(".", untrusted=True)[0]


def test_a_strangers_files_read_nothing_outside(echo):
    save_files({"../outside.yaml": "a: 1", "main.tf": release('values = [file("../outside.yaml")]')})
    (found,) = deployed(".", untrusted=True)
    assert found.values == {} and "--untrusted" in found.release.unresolved[0]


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
