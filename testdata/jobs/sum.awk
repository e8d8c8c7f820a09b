# Reducer or combiner: adds up the whole numbers of each key.
function finish() { if (seen) printf "%s\t%.0f\n", current, total }
BEGIN { FS = "\t" }
# Joining with "" compares keys as text, so that 1 and 1.0 stay apart.
!seen || ($1 "") != current { finish(); seen = 1; current = $1 ""; total = 0 }
{ total += $2 }
END { finish() }
