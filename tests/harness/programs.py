"""The real programs that the tests run, installed from conda-forge on first use."""

from functools import cache
from pathlib import Path

from helmidem.tools.install import install

ROOT = Path(__file__).parents[2]
CHARTS = ROOT / "charts-under-test"

PACKAGES = {
    "helm3": ("kubernetes-helm=3.19.0", "helm"),
    "helm4": ("kubernetes-helm=4.2.0", "helm"),
    "etcd": ("etcd", "etcd"),
    "kube-apiserver": ("kubernetes-server=1.34.3", "kube-apiserver"),
    "kubectl": ("kubernetes-client=1.34.3", "kubectl"),
    "kube-controller-manager": ("kubernetes-server=1.34.3", "kube-controller-manager"),
    "argocd": ("argocd-cli=3.4.3", "argocd"),
    "redis-server": ("redis-server=8.8.0", "redis-server"),
    "kustomize": ("kustomize=5.8.1", "kustomize"),
    "flux": ("flux=2.8.8", "flux"),
    "helmfile": ("helmfile=1.5.2", "helmfile"),
    "opentofu": ("opentofu=1.11.5", "tofu"),
    "terraform-provider-helm": ("terraform-provider-helm=3.1.2", "../plugins"),  # a folder, for `-plugin-dir`
    "actionlint": ("actionlint=1.7.12", "actionlint"),
    "zizmor": ("zizmor=1.23.1", "zizmor"),
}


@cache
def program(name):
    package, executable = PACKAGES[name]
    folder = "kube-apiserver" if name == "kube-controller-manager" else name  # one package holds both
    return str(install(package, ROOT / ".tools" / folder) / executable)
