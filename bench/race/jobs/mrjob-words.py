#!/usr/bin/env python3
"""Word count for mrjob, on its cheapest protocols."""

from collections.abc import Iterable, Iterator

from mrjob.job import MRJob
from mrjob.protocol import BytesProtocol, BytesValueProtocol


class Words(MRJob):
    INPUT_PROTOCOL = BytesValueProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = BytesProtocol

    def mapper(self, _: None, line: bytes) -> Iterator[tuple[bytes, bytes]]:
        for word in line.split():
            yield word, b"1"

    def reducer(self, word: bytes, counts: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
        yield word, b"%d" % sum(map(int, counts))


if __name__ == "__main__":
    Words.run()
