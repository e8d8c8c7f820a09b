"""Counts words, with a combiner, and counts lines in a counter."""

from collections.abc import Iterator

from mrjob.job import MRJob


class WordCount(MRJob):
    def mapper(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("lines", "text" if line else "blank")
        for word in line.split():
            yield word.lower(), 1

    def combiner(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def reducer(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        self.increment_counter("words", "distinct")
        yield word, sum(counts)


if __name__ == "__main__":
    WordCount.run()
