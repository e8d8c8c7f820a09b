# Mapper: one line of word, tab and 1 for each word.
BEGIN { OFS = "\t" }
{ for (field = 1; field <= NF; field++) print $field, 1 }
