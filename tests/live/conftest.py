from tests.harness.releases import site

__all__ = ["site"]
