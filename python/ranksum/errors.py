"""Turns exceptions into the replies that Java reports."""

import os
import traceback

PACKAGE = os.path.dirname(__file__)


class BadInputError(Exception):
    """The user's file or option is at fault, and the message says all."""


class UnfitError(Exception):
    """The installation is at fault, and the message says all."""


class UncapturableError(Exception):
    """The adapter did something that a CUDA graph cannot hold."""


def users_traceback(error: BaseException) -> str:
    """The traceback as Python prints it, from the first frame that is not ranksum's."""
    frames = error.__traceback__
    while frames is not None and os.path.dirname(frames.tb_frame.f_code.co_filename) == PACKAGE:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def reply_to(error: BaseException, call: str | None = None) -> dict[str, str]:
    if isinstance(error, BadInputError):
        return {"bad_input": str(error)}
    if isinstance(error, UnfitError):
        return {"unfit": str(error)}
    if isinstance(error, UncapturableError):
        return {"uncapturable": str(error)}
    if isinstance(error, NotImplementedError):
        return {"refused": str(error).strip().partition("\n")[0] or "NotImplementedError"}
    where = f" in {call}. To refuse a call, raise NotImplementedError" if call else ""
    return {"unfit": f"the adapter raised an exception{where}.\n{users_traceback(error)}"}
