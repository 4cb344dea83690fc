"""Small controllers that keep one field of one object as they want it."""

import json
import ssl
import threading
import time
import urllib.request
from contextlib import contextmanager
from functools import cache

from helmidem.manifests import pointers


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


@cache
def _opener(folder):
    (certificates,) = (folder / "certs").glob("*.crt")
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificates))
    return urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)


def request(cluster, path, patch=None):
    """A GET, or with `patch` a merge patch, as admin."""
    headers = {"Authorization": "Bearer admin", "Content-Type": "application/merge-patch+json"}
    body = None if patch is None else json.dumps(patch).encode()
    asked = urllib.request.Request(cluster.url + path, body, headers, method="PATCH" if body else "GET")
    with _opener(cluster.folder).open(asked, timeout=60) as answer:
        return json.load(answer)


@contextmanager
def controller(cluster, manager, path, pointer, wanted):
    """Sets the field back whenever it is not `wanted`; None keeps it away."""
    stop = threading.Event()
    patch = wanted
    for key in reversed(pointers.split(pointer)):
        patch = {key: patch}

    def reconcile():
        if pointers.resolve(request(cluster, path), pointer) != (pointers.MISSING if wanted is None else wanted):
            request(cluster, f"{path}?fieldManager={manager}", patch)

    def run():
        while not stop.wait(0.05):
            reconcile()

    reconcile()
    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
