"""Sends what processes that have gone left in the spool."""

from __future__ import annotations

from pathlib import Path

from .errors import warn
from .link import Link
from .outbox import Outbox
from .spool import VERSION, Spool

ABANDONED = "its process ended before it was finished"


class Delivery:
    """Of the streams that were meant for one engine."""

    def __init__(self, home: Path, address: str | None, token: str | None) -> None:
        self._home, self._address, self._token = home, address, token
        self._spool: Spool | None = None
        self._is_stopping = False
        self.delivered: list[str] = []
        self.failed: list[str] = []

    def run(self) -> None:
        for spool in Spool.orphans(self._home):
            self._spool = spool
            try:
                if spool.label.get("version", VERSION) > VERSION:
                    self._fail(spool, "it needs a newer agent_canvas")
                elif spool.label.get("address") == self._address:
                    self._deliver(spool)
            except OSError as error:
                self._fail(spool, error)
            finally:
                spool.release()
            if self._is_stopping:
                return

    def stop(self) -> None:
        """Makes `run` return soon. The rest stays in the spool, for the next delivery."""
        self._is_stopping = True

    def _deliver(self, spool: Spool) -> None:
        outbox = Outbox(self._home, {**spool.label, "controls": []}, spool)
        link = Link(outbox, self._token, is_quiet=True)
        with outbox.changed:
            outbox.changed.wait_for(lambda: outbox.spool is None or outbox.is_away or self._is_stopping)
        link.stop(ABANDONED)
        if not outbox.spool:
            (self.failed if link.was_refused else self.delivered).append(spool.label["name"])
        elif link.failure or not self._is_stopping:
            self._fail(spool, link.failure or "the engine does not answer")

    def _fail(self, spool: Spool, cause: object) -> None:
        self.failed.append(spool.label.get("name", spool.folder.name))
        warn(f"{spool.folder} was not delivered, and is kept: {cause}")

    def disown(self) -> None:
        if self._spool:
            self._spool.release()
