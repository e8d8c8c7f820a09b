#!/usr/bin/env python3
"""Reducer or combiner: adds up the whole numbers of each key."""

import sys
from itertools import groupby
from operator import itemgetter

rows = (line.split(b"\t") for line in sys.stdin.buffer)
for key, group in groupby(rows, itemgetter(0)):
    sys.stdout.buffer.write(b"%s\t%d\n" % (key, sum(int(row[1]) for row in group)))
