"""Finds how many words occur once, twice and so on. The second step has no mapper."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.step import MRStep


class TwoSteps(MRJob):
    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.split, reducer=self.by_count), MRStep(reducer=self.tally)]

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        for word in line.split():
            yield word, 1

    def by_count(self, word: str, counts: Iterator[int]) -> Iterator[tuple[int, str]]:
        yield sum(counts), word

    def tally(self, count: int, words: Iterator[str]) -> Iterator[tuple[int, int]]:
        yield count, len(list(words))


if __name__ == "__main__":
    TwoSteps.run()
