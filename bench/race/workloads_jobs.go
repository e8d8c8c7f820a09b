package main

import (
	"fmt"
	"strings"
)

// The floors of script jobs run the scripts alone, one on each core, on parts made beforehand.
const (
	splitInput = "[ -d {in}.{cores} ] || { split -n l/{cores} {in} tmp/ && sync tmp/* && mv tmp {in}.{cores} && mkdir tmp; }"
	splitPairs = "[ -d {in}.pairs.{cores} ] || { words.awk {in} | " + gnuSort + " -o tmp/all && split -n l/{cores} tmp/all tmp/" +
		" && rm tmp/all && sync tmp/* && mv tmp {in}.pairs.{cores}; }"
)

func (w workload) withMapperFloor(mapper string) workload {
	w.setup, w.floor = splitInput, "on-cores "+mapper+" {in}.{cores}/*"
	return w
}

func (w workload) withWordCountFloor(mapper, reducer string) workload {
	w = w.withMapperFloor(mapper)
	w.setup += " && { " + splitPairs + "; }"
	w.floor += " && on-cores " + reducer + " {in}.pairs.{cores}/*"
	return w
}

// job races the shell pipeline, and GNU parallel with a mapper, a sort and any combiner on each core.
func job(name, input, ours, mapper, combiner, reducer string) workload {
	part := mapper + " | sort -S $((50 / {cores} + 1))% --parallel=1 -T tmp"
	if combiner != "" {
		part += " | " + combiner
	}
	return workload{name: name, input: input, ours: ours, peers: []contestant{
		{name: "pipeline", command: fmt.Sprintf("%s <{in} | %s | %s", mapper, gnuSort, reducer)},
		{name: "parallel", command: fmt.Sprintf(`%s "%s >tmp/run{#}" && sort -m tmp/run* | %s`, onEachCore, part, reducer)},
	}}
}

func awkWords(name, ours, combiner string) workload {
	return job(name, "text", ours, "words.awk", combiner, "sum.awk").withCap()
}

// goWordCount is the command built from ./wordcount.
const goWordCount = "wordcount {in}"

func runWorkloads() []workload {
	mrjob := contestant{"mrjob", `python3 "$(command -v mrjob-words.py)" -r local --no-conf --no-bootstrap-mrjob -q --num-cores {cores} {in}`, sameLines}
	return []workload{
		awkWords("run-awk", "millrace run -m words.awk -r sum.awk --reducers {cores} {in}", "").
			withWordCountFloor("words.awk", "sum.awk"),
		awkWords("run-awk-sum", "millrace run -m words.awk -c sum -r sum {in}", "sum.awk").withMapperFloor("words.awk"),
		awkWords("run-awk-combiner", "millrace run -m words.awk -c sum.awk -r sum.awk {in}", "sum.awk").
			withWordCountFloor("words.awk", "sum.awk"),
		job("run-python", "text", "millrace run -m words.py -c sum -r sum.py {in}", "words.py", "sum.py", "sum.py").
			withPeers(mrjob).withMapperFloor("words.py").withCap(),
		job("run-log", "access", "millrace run -m url-bytes.awk -c sum -r sum.awk {in}", "url-bytes.awk", "sum.awk", "sum.awk").
			withMapperFloor("url-bytes.awk"),
		job("run-shuffle", "records", "millrace run -m cat -r cat {in}", "cat", "", "cat").withFloor("cat {in} | cat | cat"),
		workload{name: "run-map-only", input: "access", ours: "millrace run -m ip-url.awk --reducers 0 {in}", peers: []contestant{
			{name: "pipeline", command: "ip-url.awk {in}"},
			{name: "parallel", command: onEachCore + " -k ip-url.awk"},
		}}.withMapperFloor("ip-url.awk"),
		{name: "run-files", input: "text.d", ours: "millrace run -m words.awk -c sum -r sum.awk {in}", capped: true,
			peers: []contestant{{name: "pipeline", command: "cat {in}/* | words.awk | " + gnuSort + " | sum.awk"}}},
		{name: "run-stdin-gzip", input: "access.gz", ours: "cat {in} | millrace run -m url-bytes.awk -c sum -r sum", capped: true,
			floor: "pigz -dc {in} | url-bytes.awk >/dev/null",
			peers: []contestant{{name: "pipeline", command: "pigz -dc {in} | url-bytes.awk | " + gnuSort + " | sum.awk"}}},

		{name: "go-words", input: "text", ours: goWordCount, capped: true, peers: append([]contestant{{name: "mawk",
			command: `mawk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (k in n) print k "\t" n[k] }' {in} | ` + gnuSort}},
			lines("{in}").dialects(
				"select w, count(*) from (select unnest(string_split(replace(line, chr(9), ' '), ' ')) w from %s) where w != '' group by w order by w",
				"select arrayJoin(splitByWhitespace(line)) w, count(*) from %s group by w order by w")...)},
	}
}

// streamed gives millrace and Hadoop the same arguments. The properties go first, as Hadoop demands.
func streamed(w workload, arguments string, properties ...string) workload {
	arguments = "-input {in} -output tmp/out " + arguments
	if len(properties) > 0 {
		arguments = "-D " + strings.Join(properties, " -D ") + " " + arguments
	}
	w.ours = "millrace streaming " + arguments
	return w.withPeers(hadoop(arguments, sameBytes))
}

func streamingWorkloads() []workload {
	const lib = "org.apache.hadoop.mapred.lib."
	numeric := workload{name: "streaming-comparator", input: "numeric", capped: true,
		peers: []contestant{{name: "sort", command: gnuSort + " -k1,1nr -k2,2 {in} | sed 's/$/\t/'"}}}
	return []workload{
		streamed(awkWords("streaming-words", "", ""), "-mapper words.awk -reducer sum.awk -numReduceTasks {cores}").
			withWordCountFloor("words.awk", "sum.awk"),
		streamed(job("streaming-shuffle", "records", "", "cat", "", "cat"), "-mapper cat -reducer cat -numReduceTasks {cores}").
			withFloor("cat {in} | cat | cat"),
		streamed(awkWords("streaming-aggregate", "", "sum.awk"), "-mapper aggregate-words.awk -reducer aggregate").
			withMapperFloor("aggregate-words.awk"),
		streamed(numeric, "-mapper cat", "stream.num.map.output.key.fields=2",
			"mapreduce.job.output.key.comparator.class="+lib+"KeyFieldBasedComparator",
			"'mapreduce.partition.keycomparator.options=-k1,1nr -k2,2'"),
		streamed(job("streaming-partitioner", "records", "", "cat", "", "cat").withCap(),
			"-mapper cat -partitioner "+lib+"KeyFieldBasedPartitioner -numReduceTasks 8",
			"mapreduce.partition.keypartitioner.options=-k1.1,1.4"),
	}
}
