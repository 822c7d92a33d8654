"""One writer at a time for a folder of the bucket.

Not every S3 store has conditional writes, but each lists what was just written. So a writer puts a claim of its own,
and goes ahead only if it then sees no other. It renews the claim while it works; a killed writer's claim lapses.
"""

import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spotcore.core.errors import BusyError, ServiceError, SpotcoreError
from spotcore.core.staging import HIDDEN
from spotcore.storage.buckets import Bucket

CLAIMS = f"{HIDDEN}claims"
RENEW_SECONDS = 5  # so that many renewals may fail before a claim lapses
LAPSE_SECONDS = 90  # longer than the outage that a writer sits out by default
LONGEST_PAUSE_SECONDS = 1.0  # random up to this, so that two writers do not keep meeting


class Claim:
    """One writer's claim on ``folder``. ``scratch`` is a local folder for its use."""

    def __init__(self, bucket: Bucket, folder: str, scratch: Path) -> None:
        self.bucket = bucket
        self.folder = folder
        self.key = f"{folder}/{CLAIMS}/{secrets.token_hex(8)}"
        self._content = scratch / "claim"
        self._content.write_text("A run is writing here.\n")

    def check(self) -> None:
        """Stop if another writer has taken this one for dead."""
        if not self.bucket.has(self.key):
            raise BusyError(self.folder, "this run stalled, and another took over its key", "Run it again.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for other writers to finish, and keep them out meanwhile."""
        done = threading.Event()
        renewer = threading.Thread(target=self._renew, args=[done], daemon=True)
        try:
            while not self._take():
                time.sleep(random.uniform(0, LONGEST_PAUSE_SECONDS))
            renewer.start()
            yield
        except ServiceError:  # the store is away, so the claim must be left to lapse
            done.set()
            raise
        finally:
            if not done.is_set():
                done.set()
                if renewer.is_alive():
                    renewer.join()
                with suppress(SpotcoreError):
                    self.bucket.remove(self.key)

    def _take(self) -> bool:
        self.bucket.put(self.key, self._content)
        ages = dict(self.bucket.ages(f"{self.folder}/{CLAIMS}"))
        our_age = ages.pop(self.key, None)  # ages are compared with it, as the store's clock may differ from ours
        if our_age is None:
            raise ServiceError("the object store", "it does not list what was just written", "Try again.")
        if any(age - our_age < LAPSE_SECONDS for age in ages.values()):
            self.bucket.remove(self.key)
            return False
        for lapsed in ages:
            self.bucket.remove(lapsed)
        return True

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(SpotcoreError):
                self.check()
                self.bucket.put(self.key, self._content)
