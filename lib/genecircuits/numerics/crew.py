"""Run calls of kernels on several cores at once, when each may take only microseconds.

Waking a thread takes longer than that. So a helper that has finished a call watches its mailbox for
a while, offering its core to others at each look, and only then goes back to sleep. A call that no
helper has taken is made by the caller, who thus never waits for one to wake.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir

from genecircuits.numerics.compilation import Kernel, compiled
from genecircuits.numerics.lanes import address
from genecircuits.numerics.tracing import (
    INTEGER,
    POINTER,
    Whole,
    Wholes,
    as_long_as,
    llvm,
    raw,
    span,
    when,
)

MOST = 256
_EMPTY, _TAKEN = 0, 1  # or a mailbox holds the address of a call
_AWAKE = 1  # the word after a mailbox says whether its helper is watching
_APART = 16  # words between mailboxes, so that each has its own cache line
_LOOKS = 2000  # about half a millisecond


def _invoke(code: Whole, *arguments: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [POINTER] * len(arguments))
    llvm().call(llvm().inttoptr(code.value, kind.as_pointer()), arguments)


def _make(call: Whole) -> None:
    words = Wholes(llvm().inttoptr(call.value, POINTER))
    _invoke(words[0], words.pointer)


def _look(mailbox: Any) -> Whole:
    return Whole(llvm().load_atomic(mailbox, "acquire", 8, typ=INTEGER))


def _busy(mailbox: Any) -> Whole:
    return _look(mailbox) > _EMPTY


def _leave(mailbox: Any, word: Whole | int) -> None:
    llvm().atomic_rmw("xchg", mailbox, raw(word), "release")


def _take(mailbox: Any, call: Whole) -> None:
    """Make the call, unless someone else has taken it."""
    swap = llvm().cmpxchg(mailbox, call.value, raw(_TAKEN), "acquire")
    with when(Whole(llvm().extract_value(swap, 1))):
        _make(call)
        _leave(mailbox, _EMPTY)


def _serve(mailbox: Wholes, offer_core: Whole) -> None:
    """A helper's kernel, which returns when no call has come for a while."""
    idle = Wholes.local(0)
    for _ in as_long_as(lambda: idle[0] < _LOOKS):
        idle[0] += 1
        with when((call := _look(mailbox.pointer)) > _TAKEN):
            _take(mailbox.pointer, call)
            idle[0] = 0
        _invoke(offer_core)
    mailbox[_AWAKE] = 0


def _lead(mailboxes: Wholes, offer_core: Whole, calls: Wholes, count: Whole) -> None:
    """The caller's kernel, which returns when every call has been made."""
    for k in span(1, count):
        _leave(mailboxes.address(k * _APART), calls[k])
    _make(calls[0])
    for k in span(1, count):
        _take(mailboxes.address(k * _APART), calls[k])
    for k in span(1, count):
        for _ in as_long_as(partial(_busy, mailboxes.address(k * _APART))):
            _invoke(offer_core)


_mailboxes = np.zeros(MOST * _APART, np.int64)
_words = _mailboxes.data  # quicker to index than the array
_leading = [threading.Lock()]
_helper = cache(lambda _: ThreadPoolExecutor(1))


def _forget_helpers() -> None:
    """A forked process has none of its parent's threads."""
    _mailboxes[:] = 0
    _leading[0] = threading.Lock()
    _helper.cache_clear()


if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
    os.register_at_fork(after_in_child=_forget_helpers)
_offer_core = ctypes.cast(_yield, ctypes.c_void_p).value


class Together:
    """Up to ``MOST`` calls of a kernel, given by their arguments, to be made again and again."""

    def __init__(self, kernel: Kernel, arguments: Sequence[Sequence[Any]]) -> None:
        self._kernel, self._arguments = kernel, arguments  # which keeps their arrays alive
        self._calls = [kernel.call(*each) for each in arguments]
        if len(arguments) > 1:
            addresses = [address(np.frombuffer(call)) for call in self._calls]
            self._addresses = np.array(addresses, np.int64)
            self._lead, self._serve = compiled(_lead), compiled(_serve)
            self._all = self._lead.call(_mailboxes, _offer_core, self._addresses, len(arguments))

    def __call__(self) -> None:
        lock = _leading[0]
        if len(self._calls) < 2 or lock.locked():  # or the helpers are at work for another thread
            for call in self._calls:
                self._kernel.run(call)
            return
        with lock:
            for first in range(_APART, len(self._calls) * _APART, _APART):
                if not _words[first + _AWAKE]:
                    _words[first + _AWAKE] = 1
                    _helper(first).submit(self._serve, _mailboxes[first:], _offer_core)
            self._lead.run(self._all)
