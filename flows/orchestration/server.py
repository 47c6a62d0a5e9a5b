"""The worker that is a Prefect server on loopback. It ends when its parent does, even one that is killed."""

import os
import signal
import socket
import threading
import time
from functools import cache
from pathlib import Path

from filelock import FileLock

from knockon.warehouse.errors import KnockonError

_HOST = "127.0.0.1"


@cache
def listen(folder: str, port: int, is_temporary: bool, secret: str) -> str:
    """Returns the address of its API."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The parent stops it, once it has told it how its runs ended.
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise KnockonError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose another with --port."
        ) from None
    address, home = f"http://{_HOST}:{listener.getsockname()[1]}", Path(folder).resolve()
    # By default any web page that the user opens could call the API.
    os.environ["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = address
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = secret
    home.mkdir(parents=True, exist_ok=True)
    os.chdir(home)  # In the database's URL, a `?` or `%` of the workspace's path would mean something else.
    os.environ.setdefault("PREFECT_SERVER_DATABASE_CONNECTION_URL", "sqlite+aiosqlite:///prefect.db")
    os.environ.setdefault("PREFECT_SERVER_UI_API_URL", "/api")
    os.environ.setdefault("PREFECT_SERVER_UI_STATIC_DIRECTORY", str(home / "ui"))
    os.environ.setdefault("PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED", "events,flow_runs")
    os.environ["PREFECT_SERVER_UI_ENABLED"] = str(not is_temporary)
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    database, unfinished = home / "prefect.db", home / "prefect.db.unfinished"
    with FileLock(home / "start.lock"):
        # A database whose first migration was cut short never opens again.
        if unfinished.exists() or not database.exists():
            unfinished.touch()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{database}{suffix}").unlink(missing_ok=True)
        # A web page can have its own name lead to loopback.
        app = TrustedHostMiddleware(create_app(ephemeral=is_temporary, final=True), [_HOST, "localhost"])
        server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.02)
        if not server.started:
            raise KnockonError(f"Prefect's server did not start. Free some disk, or delete {home}, its history.")
        unfinished.unlink(missing_ok=True)
    return f"{address}/api"
