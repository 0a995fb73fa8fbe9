"""The folder of compiled kernels. Whatever is wrong with it costs time, but never a fit."""

import hashlib
import logging
import os
import secrets
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

logger = logging.getLogger(__name__)

_CHECKSUM_BYTES = 32
# The cache folders in which this process has failed to keep something.
_unwritable: set[Path] = set()


def cache_directory() -> Path:
    """`TIERFIT_CACHE_DIR`, or the user's cache folder."""
    return Path(os.environ.get("TIERFIT_CACHE_DIR") or user_cache_path("tierfit"))


def read_entry(name: str) -> bytes | None:
    """Return what `write_entry` kept, or None if it is absent, unreadable or damaged."""
    try:
        stored = (cache_directory() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def write_entry(name: str, content: bytes) -> None:
    """Keep `content` whole or not at all. The first failure is logged, with the folder."""
    folder = cache_directory()
    path = folder / name
    unfinished = path.with_name(f"{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(hashlib.sha256(content).digest() + content)
        unfinished.replace(path)
    except OSError as error:
        with suppress(OSError):
            unfinished.unlink()
        # Another process may have kept it first. Windows then refuses to replace an open file.
        if read_entry(name) is None and folder not in _unwritable:
            _unwritable.add(folder)
            logger.warning(
                "tierfit cannot keep its compiled code in '%s': %s. Fits work, but each new "
                "process compiles again. Make room there, or set TIERFIT_CACHE_DIR to a folder "
                "that can be written.",
                folder,
                error.strerror,
            )


def is_writable() -> bool:
    """Whether this process has been able to keep all that it compiled."""
    return cache_directory() not in _unwritable


def mark_complete() -> None:
    """Record that the cache has every kernel, unless this process failed to keep one."""
    if is_writable() and not is_complete():
        write_entry(_marker(), b"")


def is_complete() -> bool:
    """Whether `mark_complete` has been reached for these sources, versions and processor."""
    return read_entry(_marker()) is not None


def short_hash(*parts: object) -> str:
    """Return a name for these values that keeps paths within Windows' 260 characters."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def toolchain() -> str:
    """Return a hash of all that compiled code depends on, apart from its source."""
    from llvmlite import binding  # Numba itself is too slow to import for a web process

    processor = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        processor.append(binding.get_host_cpu_features().flatten())
    settings = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK")
    overrides = [os.environ.get(f"NUMBA_{setting}") for setting in settings]
    versions = [sys.version, *map(version, ("numba", "llvmlite"))]
    return short_hash(processor, overrides, versions)


@cache
def _marker() -> str:
    """Return the name of the entry that says the cache is complete."""
    root = Path(__file__).parent
    # A kernel may take a constant from any module.
    digest = hashlib.sha256()
    for file in sorted(root.rglob("*.py")):
        digest.update(file.read_bytes())
    return f"complete-{short_hash(toolchain(), str(root), digest.hexdigest())}"
