package main

// copyFloor reads the input and writes it, as every sort must. cat could have the kernel clone it.
const copyFloor = "dd if={in} bs=1M status=none"

// sorted is a sort with GNU's flags; the order is its SQL in DuckDB and in ClickHouse, if it has any.
func sorted(name, input, flags, duckDBOrder, clickHouseOrder string) workload {
	query := func(order string) string {
		if order == "" {
			return ""
		}
		return "select line from %s order by " + order
	}
	return workload{name: name, input: input, ours: "millrace sort" + flags + " {in}", floor: copyFloor,
		peers: []contestant{{name: "sort", command: gnuSort + flags + " {in}"}},
	}.withPeers(lines("{in}").dialects(query(duckDBOrder), query(clickHouseOrder))...)
}

func sortedBytes(name, input string) workload {
	return sorted(name, input, "", "line nulls first", "line") // DuckDB reads an empty line as null
}

func sortWorkloads() []workload {
	return []workload{
		sortedBytes("sort-text", "text").withCap(), // more would only repeat the dictionary
		sortedBytes("sort-ids", "ids"),
		sortedBytes("sort-short", "short").withCap(),
		sortedBytes("sort-long", "long"),
		sortedBytes("sort-sorted", "sorted"),
		sortedBytes("sort-reversed", "reversed"),
		sortedBytes("sort-prefix", "prefix"),
		sorted("sort-numeric", "numeric", " -n",
			"split_part(line, chr(9), 1)::double, line", "toDecimal64(splitByChar('\t', line, 1)[1], 3), line").withCap(),
		sorted("sort-human", "human", " -h", "", "").withCap(),
		sorted("sort-version", "version", " -V", "", "").withCap(),
		sorted("sort-stable-key", "access", " -s -t ' ' -k10,10nr", "", "").withPeers(lines("{in}").dialects(
			"select line from (select line, row_number() over () i from %s) order by split_part(line, ' ', 10)::bigint desc, i", "")...),
		sorted("sort-unique", "few", " -u", "", "").withFloor("").withCap().
			withPeers(contestant{name: "huniq", command: "huniq <{in} | sort"}).
			withPeers(lines("{in}").sql("select distinct line from %s order by line")...),
		{name: "sort-stdin-spill", input: "access", ours: "cat {in} | millrace sort -S 64M -T tmp", floor: "cat {in} | cat",
			peers: []contestant{{name: "sort", command: "cat {in} | sort -S 64M --parallel={cores} -T tmp"}}},
	}
}
