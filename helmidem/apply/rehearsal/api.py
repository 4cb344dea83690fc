"""A client for the throwaway API server. It knows no kubeconfig, so it can reach no other."""

import http.client
import json
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig

_SECONDS = 60


class Api(NamedTuple):
    """The server's address on loopback, with its certificate and the token of its one user."""

    port: int
    certificate: Path
    token: str

    def get(self, path: str) -> Any:
        """Fetch what is at the path, or None if nothing is there."""
        return self._request("GET", path)

    def create(self, body: Mapping[str, Any], namespace: str = "") -> None:
        """Create the object, unless it is there already."""
        self._request("POST", self.collection_of(body, namespace) or "", body)

    def delete(self, body: Mapping[str, Any]) -> None:
        """Delete a stored object at once. No garbage collector runs here, and no kubelet."""
        at_once = {"propagationPolicy": "Background", "gracePeriodSeconds": 0}
        self._request("DELETE", f"{self.collection_of(body, '')}/{body['metadata']['name']}", at_once)

    def set_status(self, body: Mapping[str, Any], status: Mapping[str, Any], collection: str) -> None:
        self._request("PATCH", f"{collection}/{body['metadata']['name']}/status", {"status": status})

    def live(self, body: Mapping[str, Any], namespace: str) -> Any:
        """Fetch the stored object that has this one's kind and name, or None."""
        collection, name = self.collection_of(body, namespace), dig(body, "metadata", "name")
        return self.get(f"{collection}/{quote(str(name), safe='')}") if collection and name else None

    def collection_of(self, body: Mapping[str, Any], namespace: str) -> str | None:
        """The path at which objects like this one are kept; None if their kind is not served."""
        version = quote(str(body.get("apiVersion")))
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        for served in dig(self.get(root), "resources", default=[]):
            if served["kind"] == body.get("kind") and "/" not in served["name"]:
                namespace = quote(str(dig(body, "metadata", "namespace") or namespace), safe="")
                scope = f"/namespaces/{namespace}" if served["namespaced"] else ""
                return f"{root}{scope}/{served['name']}"
        return None

    def _request(self, method: str, path: str, body: Any = None) -> Any:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        try:
            trust = ssl.create_default_context(cafile=self.certificate)
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=_SECONDS, context=trust)
            try:
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                response = connection.getresponse()
                answer = response.read()
            finally:
                connection.close()
        except (OSError, http.client.HTTPException) as error:
            raise HelmidemError(f"the throwaway API server does not answer: {error}") from None
        is_json = "json" in response.getheader("Content-Type", "")
        if response.status < 300:
            return json.loads(answer) if is_json else answer
        # An APIService whose pods do not run is "unavailable".
        if response.status in (
            http.HTTPStatus.NOT_FOUND,
            http.HTTPStatus.CONFLICT,
            http.HTTPStatus.SERVICE_UNAVAILABLE,
        ):
            return None
        reason = json.loads(answer).get("message") if is_json else response.reason
        raise HelmidemError(f"the throwaway API server refused {method} {path}: {reason}")
