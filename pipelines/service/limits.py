"""The service's stated limits, and what keeps them."""

import asyncio
import ipaddress
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

BODY_BYTES, QUERY_BODY_BYTES = 8_000_000, 500_000
TEXT_CHARACTERS, VISITOR_CHARACTERS = 100_000, 3000
TOP, VISITOR_TOP = 100, 10
ID_CHARACTERS = 500
FIELDS, FIELD_NAME_CHARACTERS, FIELD_CHARACTERS = 50, 100, 10_000
QUESTIONS_A_WRITE = 1000
CONDITIONS = 20
PAGE = 200
VISITOR_REQUESTS, VISITOR_SECONDS = 60, 10
WAITING = 32

_ONE_SUBSCRIBER = 64

Result = TypeVar("Result")


class Lane:
    """Threads for one kind of work, so that a slow kind holds up no other."""

    def __init__(self, threads: int, start: Callable[[], object] | None = None) -> None:
        self._threads = ThreadPoolExecutor(threads, initializer=start)
        self._room = threads + WAITING

    async def run(self, work: Callable[[], Result]) -> Result:
        """Where the queue is full, it is refused at once."""
        if not self._room:
            raise HTTPException(503, "The service is busy. Try again.", {"Retry-After": "1"})
        self._room -= 1
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self._room += 1


class VisitorRate:
    """Counts each address's requests in the present window, and then forgets the addresses."""

    def __init__(self) -> None:
        self._window, self._counts = 0.0, Counter[str]()

    def admits(self, address: str) -> bool:
        if (now := time.monotonic()) >= self._window + VISITOR_SECONDS:
            self._window, self._counts = now, Counter()
        self._counts[visitor := _subscriber(address)] += 1
        return self._counts[visitor] <= VISITOR_REQUESTS


def _subscriber(address: str) -> str:
    """One connection to the internet has a whole network of IPv6 addresses.

    >>> _subscriber("2001:db8::7"), _subscriber("::ffff:192.0.2.1"), _subscriber("192.0.2.1")
    ('2001:db8::/64', '192.0.2.1', '192.0.2.1')
    """
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), _ONE_SUBSCRIBER), False))
