"""Builds a repository's Kubernetes objects as kustomize and Flux's Kustomizations deploy them."""
