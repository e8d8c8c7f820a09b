"""Takes every line for a number, and so fails on text."""

from collections.abc import Iterator

from mrjob.job import MRJob


class Failing(MRJob):
    def mapper(self, _: None, line: str) -> Iterator[tuple[None, int]]:
        yield None, int(line)


if __name__ == "__main__":
    Failing.run()
