"""Helper processes for libraries that take seconds to import, so that they do it while files are still being read.

A worker is a module with a `prepare` function, which does the importing and returns the function that serves requests.
Requests and replies are lines of JSON. It ends when its parent does.
"""

import atexit
import gc
import importlib
import json
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
import traceback
from typing import Any

_ENVIRONMENT = {
    "GX_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    # dbt's locks are cleaned up by this tracker when its worker is stopped, and that is no news to the user.
    "PYTHONWARNINGS": "ignore::UserWarning:multiprocessing.resource_tracker",
}


class Worker:
    def __init__(self, module: str) -> None:
        self._module = module
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self.stop)

    def start(self, **preparation: Any) -> None:
        if self._process is None or self._process.poll() is not None:
            # -P keeps a user's own files in the current folder from standing in for modules.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self._module, json.dumps(preparation)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | _ENVIRONMENT,
            )

    def ask(self, **request: Any) -> Any:
        assert self._process and self._process.stdin and self._process.stdout, "start() comes first"
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline() or '{"crash": "its process ended"}')
        except BaseException:
            self.stop()
            raise
        if "crash" in reply:
            self.stop()
            raise RuntimeError(f"{self._module} could not run, which says nothing about the data: {reply['crash']}")
        return reply["result"]

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
        self._process = None


def _serve(module: str, preparation: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.raiseExceptions = False  # On a full disk, each line that cannot be logged would print a traceback.
    replies, sys.stdout = sys.stdout, sys.stderr
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # The parent is gone, and the next command must not find this process in its draft.

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(500_000, 20, 20)  # Imports make millions of objects and no garbage.
    try:
        handle = importlib.import_module(module).prepare(**preparation)
        while True:
            print(json.dumps({"result": handle(**json.loads(requests.get()))}), file=replies, flush=True)
    except Exception:
        print(json.dumps({"crash": traceback.format_exc()}), file=replies, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    _serve(sys.argv[1], json.loads(sys.argv[2]))
