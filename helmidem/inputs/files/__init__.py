"""Finds files on disk, and reads the YAML and the Kubernetes objects in them."""
