"""Keeps users' data out of the logs."""

import logging
import traceback
from typing import Any


def withhold_error_messages() -> None:
    """Log an exception's type and frames but not its message, which may quote a cell."""
    make_record = logging.getLogRecordFactory()

    def without_message(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        if record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, _describe(error)
        return record

    logging.setLogRecordFactory(without_message)


def _describe(error: BaseException) -> str:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.insert(0, link)
        link = link.__cause__ or link.__context__
    return "\n".join(
        f"Traceback:\n{''.join(traceback.format_tb(raised.__traceback__))}{type(raised).__name__}"
        for raised in chain
    )
