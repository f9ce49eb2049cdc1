"""Paths, descriptors and file objects, in the forms that the core reads and writes."""

import bz2
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import IO, Any, TypeAlias

from .._widemargin import write_atomically

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

_CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2}


def origin(file: File | int, offset: int = 0, length: int = -1) -> str | tuple[str, bytes]:
    """A path that the core can read by itself, or else a name and the contents.

    As in scikit-learn, a part holds the lines that start after `offset`, up to and at ``offset + length``.
    """
    opened: Any
    if isinstance(file, str | os.PathLike):
        name = os.fspath(file)
        codec = _CODECS.get(os.path.splitext(name)[1])
        # A pipe is read here, where Ctrl-C ends a wait.
        if os.path.isfile(name) and codec is not bz2 and offset == 0 and length <= 0:
            return name
        opened = (codec or io).open(name, "rb")
    elif isinstance(file, int):
        name, opened = f"descriptor {file}", open(file, "rb", closefd=False)  # noqa: SIM115
    elif hasattr(file, "read"):
        name, opened = str(getattr(file, "name", "the file")), nullcontext(file)
    else:
        raise TypeError(f"Expected a path, a file descriptor or a binary file. Got {type(file).__name__}.")
    with opened as stream:
        skipped = 0
        if offset:
            stream.seek(offset)
            name, skipped = f"{name} from byte {offset}", len(stream.readline())
        if length <= 0:
            contents = stream.read()
        else:
            contents = stream.read(length - skipped) + stream.readline() if skipped <= length else b""
    if not isinstance(contents, bytes):
        raise TypeError(f"{name} must be opened in binary mode.")
    return name, contents


@contextmanager
def destination(file: File) -> Iterator[str | Callable[[bytes], object]]:
    """A path that the core can write by itself, or else a function that takes the bytes."""
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "write"):
            raise TypeError(f"Expected a path or a binary file. Got {type(file).__name__}.")
        yield partial(_write_all, file)
    elif codec := _CODECS.get(os.path.splitext(file)[1]):
        compressed = io.BytesIO()
        with codec.open(compressed, "wb") as stream:
            yield stream.write
        write_atomically(os.fspath(file), compressed.getvalue())
    else:
        yield os.fspath(file)


def _write_all(file: IO[bytes], data: bytes) -> None:
    written = file.write(data)
    while isinstance(file, io.RawIOBase) and (data := data[written or 0 :]):  # these may take only a part
        written = file.write(data)
