# Mapper: one line of address, tab and 1 for each IPv4 address in a log.
{
  for (rest = $0; match(rest, /[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+/); rest = substr(rest, RSTART + RLENGTH))
    print substr(rest, RSTART, RLENGTH) "\t1"
}
