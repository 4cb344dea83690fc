"""Argo CD Applications, which leave no Helm release behind."""
