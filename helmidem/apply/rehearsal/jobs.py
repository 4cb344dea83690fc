"""No pod runs on the throwaway server, so Jobs and hook Pods are marked as done for Helm, which waits for them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from helmidem.apply.rehearsal.api import Api
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig


@contextmanager
def finishing_jobs(api: Api) -> Iterator[None]:
    ended = threading.Event()

    def finish() -> None:
        with suppress(HelmidemError):  # if it goes on failing, Helm says which hook it waited for
            _finish_jobs(api)
            _finish_pods(api)

    def watch() -> None:
        while not ended.wait(0.25):
            finish()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
    finish()  # Helm does not wait for a Job that is no hook


def _finish_jobs(api: Api) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    conditions = [
        {"type": name, "status": "True", "lastTransitionTime": now} for name in ("SuccessCriteriaMet", "Complete")
    ]
    for job in dig(api.get("/apis/batch/v1/jobs"), "items", default=[]):
        if not dig(job, "status", "completionTime") and not dig(job, "spec", "suspend"):
            status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
            api.set_status(job, status, f"/apis/batch/v1/namespaces/{job['metadata']['namespace']}/jobs")


def _finish_pods(api: Api) -> None:
    for pod in dig(api.get("/api/v1/pods?fieldSelector=status.phase=Pending"), "items", default=[]):
        api.set_status(pod, {"phase": "Succeeded"}, f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods")
