"""Opens a plain, gzipped or zipped file as bytes or as blocks of whole UTF-8 lines, within stated limits."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

import chardet

from knockon.warehouse.errors import UnreadableFile

MAX_FILE_BYTES = 64 << 30
MAX_IN_MEMORY_BYTES = 512 << 20
MAX_LINE_BYTES = 1 << 20
# Real tables pack to a tenth or a thirtieth. Small files may pack better, so the ratio binds only past this size.
MAX_PACKING, _FREE_BYTES = 200, 64 << 20
BLOCK_BYTES = 4 << 20
HEAD_BYTES = 256 << 10
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
DATA_SUFFIXES = frozenset(
    {".csv", ".tsv", ".psv", ".txt", ".dat", ".zip", ".gz", ".parquet", ".xlsx", ".xls", ".html", ".htm"}
)


def is_data_file(name: str) -> bool:
    """Whether a file met in a folder or an archive is meant to be loaded."""
    path = PurePosixPath(name)
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in DATA_SUFFIXES and not is_hidden and path.stem.lower() != "readme"


@dataclass(frozen=True)
class Stream:
    path: Path
    member: str | None = None

    @contextmanager
    def open(self) -> Iterator[Any]:
        with damage_named():
            if self.member is not None:
                with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as file:
                    yield file
            else:
                with self.path.open("rb") as plain:
                    yield gzip.GzipFile(fileobj=plain) if plain.peek(2).startswith(b"\x1f\x8b") else plain

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD_BYTES)

    def whole(self) -> bytes:
        with self.open() as file:
            content = file.read(MAX_IN_MEMORY_BYTES + 1)
        check_size(len(content), MAX_IN_MEMORY_BYTES)
        return content

    def encoding(self) -> str:
        # A header's few accents would drown in rows of plain codes and numbers.
        lines = b"\n".join(line for line in self.head().split(b"\n") if not line.isascii())
        if (name := chardet.detect(lines, include_encodings=_ENCODINGS, no_match_encoding=None)["encoding"]) is None:
            raise UnreadableFile("is in no encoding that knockon tells by itself. Name it with --encoding")
        return name

    def partitions(self) -> dict[str, str]:
        """The columns that the folders just above it name."""
        folders = reversed(PurePosixPath(self.member or self.path.as_posix()).parent.parts)
        pairs = (map(unquote, name.split("=", 1)) for name in takewhile(lambda name: "=" in name[1:], folders))
        return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}

    def blocks(self, encoding: str, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Blocks that end where a line does, but for the last of a file without a final line end."""
        with self.open() as file:
            # Parsers take UTF-8 lines as they are, which saves decoding gigabytes that no column needs.
            is_native = codecs.lookup(encoding).name.startswith("utf-8") and b"\n" in self.head()
            source: IO[Any] = file if is_native else io.TextIOWrapper(file, encoding, errors="replace")
            total = 0
            while block := source.read(size):
                block += source.readline(MAX_LINE_BYTES + 1)
                block = block if is_native else block.encode()
                _check_lines(block)
                if block.count(b'"', block.rfind(b"\n", 0, -1) + 1) % 2:  # A quoted value runs on to the next line.
                    more = source.readline(MAX_LINE_BYTES)
                    block += more if is_native else more.encode()
                total += len(block)
                check_size(total, MAX_FILE_BYTES)
                check_packing(total, self.path.stat().st_size)
                yield block


def streams_in(path: Path, passed_over: list[str] | None = None) -> list[Stream]:
    """The file itself, or the data files in it if it is a zip archive. Its other files are added to `passed_over`."""
    with damage_named():
        check_size(path.stat().st_size, MAX_FILE_BYTES)
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                _probe_gzip(file)
            if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
                return [Stream(path)]
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    if any(member.filename == "xl/workbook.xml" for member in members):
        return [Stream(path)]
    unpacked = sum(member.file_size for member in members)
    check_size(unpacked, MAX_FILE_BYTES)
    check_packing(unpacked, path.stat().st_size)
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableFile("is protected by a password; unpack it first")
    streams = [Stream(path, member.filename) for member in members if is_data_file(member.filename)]
    if passed_over is not None:
        others = (member.filename for member in members if not (member.is_dir() or is_data_file(member.filename)))
        passed_over += [name for name in others if not name.lower().startswith(("readme", "__macosx"))]
    if not streams:
        raise UnreadableFile("is a zip archive with no data file in it")
    return streams


def _probe_gzip(file: IO[bytes]) -> None:
    """A gzip file does not state its size, so its start stands for it, and `blocks` counts the rest as it comes."""
    unpacked, total = gzip.GzipFile(fileobj=file), 0
    while piece := unpacked.read(2 * BLOCK_BYTES):
        total += len(piece)
        check_packing(total, file.tell())
        if total < MAX_PACKING * file.tell() // 4:  # Far inside the limit.
            break
    file.seek(0)


def _check_lines(block: bytes) -> None:
    start = 0
    while start + MAX_LINE_BYTES < len(block):
        if (end := block.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)) < 0:
            raise UnreadableFile(f"has a line of more than {MAX_LINE_BYTES >> 20} MB, which is the limit")
        start = end + 1


def check_packing(unpacked: int, packed: int) -> None:
    if unpacked > max(_FREE_BYTES, MAX_PACKING * packed):
        raise UnreadableFile(f"unpacks to more than {MAX_PACKING} times its size, which is the limit; unpack it first")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableFile(f"is larger, unpacked, than the limit of {limit / 2**30:g} GB for its format; split it")


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error) as error:
        raise UnreadableFile(f"is cut short or damaged ({error}); get it again") from error
    except NotImplementedError as error:
        raise UnreadableFile(f"cannot be unpacked ({error}); unpack it first") from error
    except OSError as error:
        raise UnreadableFile(f"cannot be read ({error.strerror})") from error
