"""Hashing passwords with Argon2id, and slowing down whoever guesses them."""

import unicodedata
from threading import Semaphore

from pwdlib import PasswordHash

from tierfit.errors import InputError
from tierfit_backend.throttle import Throttle

MIN_LENGTH, MAX_LENGTH = 12, 256

_argon2 = PasswordHash.recommended()
_hashing = Semaphore(2)  # each hash takes 64 MB


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InputError(f"A password needs {MIN_LENGTH} to {MAX_LENGTH} characters.")
    with _hashing:
        return _argon2.hash(_as_bytes(password))


def _is_right(password: str, password_hash: str | None) -> bool:
    with _hashing:
        if password_hash is None:
            _argon2.hash(b"")  # takes as long, so that timing does not tell which accounts exist
            return False
        return _argon2.verify(_as_bytes(password), password_hash)


def _as_bytes(password: str) -> bytes:
    # Keyboards spell the same accented letter in different ways.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


class Guesses:
    """One address cannot lock somebody out, and many addresses cannot guess quickly."""

    def __init__(self) -> None:
        refusal = "There have been too many wrong passwords."
        self._by_pair = Throttle(10, 900, refusal)
        self._by_address = Throttle(50, 900, refusal)
        self._by_name = Throttle(100, 3600, refusal)

    def check(self, address: str, name: str, password: str, password_hash: str | None) -> bool:
        """Say whether a password is right. It counts as wrong meanwhile, so parallel guesses count.

        An account's counts are those of its present hash, so a new password starts without any,
        whichever process reset the old one.
        """
        target = (name[:100], password_hash)
        counts = [
            (self._by_pair, (target, address)),
            (self._by_address, address),
            (self._by_name, target),
        ]
        for throttle, key in counts:
            throttle.count(key)
        if not _is_right(password, password_hash):
            return False
        for throttle, key in counts:
            throttle.refund(key)
        return True
