#!/usr/bin/env -S mawk -f
# Keys are compared as strings: to awk, 1 and 1.0 are otherwise the same.
BEGIN { FS = "\t" }
$1 "" != key { if (NR > 1) printf "%s\t%.0f\n", key, total; key = $1 ""; total = 0 }
{ total += $2 }
END { if (NR) printf "%s\t%.0f\n", key, total }
