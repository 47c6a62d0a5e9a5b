"""Fetches one URL at a time, politely, and hands over a body only once it is whole."""

import json
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
import truststore
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from knockon.warehouse.errors import KnockonError, PassingError, causes
from knockon.warehouse.ingest.readers.streams import MAX_FILE_BYTES
from knockon.warehouse.settings import DownloadSettings
from knockon.warehouse.store.workspace import Workspace

# Shows the progress of something with a label and a size, and gives the function that advances it.
Bar = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
_LONGEST_WAIT_S = 300


class BadReply(Exception):
    """A reply that may be better next time."""

    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class Downloader:
    def __init__(self, workspace: Workspace, settings: DownloadSettings, bar: Bar) -> None:
        self.settings, self.inbox, self._bar = settings, workspace.inbox, bar
        # Outside the inbox, so that a refresh never meets half a download.
        self.partial = workspace.private / "download.partial"
        self._notes_file = workspace.private / "downloads.json"
        self._notes = json.loads(self._notes_file.read_text()) if self._notes_file.exists() else {}
        self._last_request = -float("inf")
        self._trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The system's store has a company's own roots.

    def note_on(self, name: str) -> dict[str, Any] | None:
        """What was noted when this file was downloaded, if it is still in the inbox."""
        return self._notes.get(name) if (self.inbox / name).exists() else None

    def notes_on(self, prefix: str) -> list[dict[str, Any]]:
        return [note for name in self._notes if name.startswith(prefix) and (note := self.note_on(name))]

    def keep(self, file: Path, name: str, note: dict[str, Any]) -> None:
        file.replace(self.inbox / name)
        self.note(name, note)

    def note(self, name: str, note: dict[str, Any]) -> None:
        self._notes[name] = note
        self.partial.write_text(json.dumps(self._notes))
        self.partial.replace(self._notes_file)

    def persist[Outcome](self, what: str, attempt: Callable[[], Outcome]) -> Outcome:
        backoff = wait_exponential(self.settings.pause_s, _LONGEST_WAIT_S)

        def wait(state: RetryCallState) -> float:
            return max(backoff(state), getattr(state.outcome and state.outcome.exception(), "wait_s", 0))

        passing = (BadReply, httpx.RequestError)
        retrying = Retrying(
            stop=stop_after_attempt(self.settings.attempts),
            wait=wait,
            retry=retry_if_exception_type(passing),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except passing as error:
            raise PassingError(f"{what} failed {self.settings.attempts} times, the last because: {error}.") from error
        finally:
            self.partial.unlink(missing_ok=True)

    @contextmanager
    def request(self, url: str, **options: Any) -> Iterator[httpx.Response]:
        time.sleep(max(self._last_request + self.settings.pause_s - time.monotonic(), 0))
        headers = {"User-Agent": f"knockon/{version('knockon')}", **options.pop("headers", {})}
        try:
            with httpx.stream(
                "GET",
                url,
                headers=headers,
                timeout=httpx.Timeout(300, connect=20),
                follow_redirects=True,
                verify=self._trust,
                **options,
            ) as reply:
                if reply.status_code in (408, 429) or reply.is_server_error:
                    asked = reply.headers.get("Retry-After", "")
                    raise BadReply(
                        f"the server answered {reply.status_code}",
                        min(int(asked), _LONGEST_WAIT_S) if asked.isdigit() else 0,
                    )
                yield reply
        except httpx.ConnectError as error:
            if refusal := next(
                (each for each in causes(error) if isinstance(each, ssl.SSLCertVerificationError)), None
            ):
                raise KnockonError(
                    f"The certificate of {error.request.url.host} cannot be verified ({refusal}). Add the missing "
                    "certificate, or your proxy's, to the system's trust store. Or download the file in a browser, "
                    f"and put it in {self.inbox}."
                ) from error
            raise
        finally:
            self._last_request = time.monotonic()

    def receive(self, reply: httpx.Response, what: str) -> Path:
        if reply.status_code != 200:
            text = " ".join(next(reply.iter_text(300), "").split())
            raise KnockonError(f"{what} was refused with {reply.status_code}: {text}")
        size = int(reply.headers.get("Content-Length", 0)) or None
        with self.partial.open("wb") as file, self._bar(what, size) as advance:
            for chunk in reply.iter_bytes():
                advance(file.write(chunk))
                if file.tell() > MAX_FILE_BYTES:
                    raise KnockonError(f"{what} is larger than the limit of {MAX_FILE_BYTES >> 30} GB.")
        return self.partial
