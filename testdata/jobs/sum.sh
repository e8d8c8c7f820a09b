#!/usr/bin/env bash
# Reducer or combiner: adds up the whole numbers of each key.
total=
while IFS=$'\t' read -r key count; do
  if [[ -n $total && $key != "$current" ]]; then
    printf '%s\t%d\n' "$current" "$total"
    total=
  fi
  current=$key
  total=$((total + count))
done
[[ -z $total ]] || printf '%s\t%d\n' "$current" "$total"
