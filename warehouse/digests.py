"""Hashes that tell whether a file, or knockon's own code, has changed."""

import hashlib
from functools import cache
from pathlib import Path

from knockon.warehouse.store.workspace import PROJECT


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(*folders: Path, pattern: str = "*") -> str:
    files = sorted(file for folder in folders for file in folder.rglob(pattern) if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@cache
def models_digest() -> str:
    return files_digest(*(PROJECT / "warehouse" / folder for folder in ("models", "macros", "seeds")))


@cache
def code_digest() -> str:
    """Changes with the code that jobs run, even where the version does not."""
    return digest(files_digest(PROJECT / "ml", PROJECT / "flows", pattern="*.py") + models_digest())
