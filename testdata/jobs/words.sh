#!/usr/bin/env bash
# Mapper: one line of word, tab and 1 for each word.
while read -r -a words; do
  for word in "${words[@]}"; do
    printf '%s\t1\n' "$word"
  done
done
