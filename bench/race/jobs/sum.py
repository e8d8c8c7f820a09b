#!/usr/bin/env python3
"""Add up the values of each key."""

import sys
from itertools import groupby
from operator import itemgetter

pairs = (line.split(b"\t") for line in sys.stdin.buffer)
for key, group in groupby(pairs, itemgetter(0)):
    sys.stdout.buffer.write(b"%s\t%d\n" % (key, sum(int(pair[1]) for pair in group)))
