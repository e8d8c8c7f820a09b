"""Lists the words under each initial, in the order in which they reach the reducer."""

from collections.abc import Iterator
from typing import ClassVar

from mrjob.job import MRJob


class SortValues(MRJob):
    SORT_VALUES = True
    JOBCONF: ClassVar[dict[str, int]] = {"mapreduce.job.reduces": 2}

    def mapper(self, _: None, line: str) -> Iterator[tuple[str, str]]:
        for word in line.split():
            yield word[0], word

    def reducer(self, initial: str, words: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
        yield initial, list(words)


if __name__ == "__main__":
    SortValues.run()
