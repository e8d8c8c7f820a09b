package fields

import (
	"bytes"
	"slices"

	"millrace/engine/internal/scan"
)

// A wrapper is what a container's runtime or syslog puts around another program's line.
type wrapper uint8

const (
	noWrapper wrapper = iota
	criWrapper
	dockerWrapper
	composeWrapper
	stampWrapper // the --timestamps of docker logs and kubectl logs
	syslogWrapper
	wrappers
)

// The parts of an envelope.
const (
	envelopeTime = iota
	envelopeStream
	envelopeService
	envelopeHost
	envelopeProgram
	envelopePID
	envelopeParts
)

var envelopeNames = [envelopeParts]string{"time", "stream", "service", "host", "program", "pid"}

func isWrapperField(ref Ref) bool { return slices.Contains(envelopeNames[:], ref.Name()) }

// names lists a wrapper's own fields.
func (w wrapper) names() []string {
	return [wrappers][]string{
		criWrapper: {"time", "stream"}, dockerWrapper: {"time", "stream"}, composeWrapper: {"service"}, stampWrapper: {"time"},
		syslogWrapper: {"time", "host", "program", "pid"},
	}[w]
}

// An envelope is one wrapped line.
type envelope struct {
	parts [envelopeParts][]byte
	text  []byte
	// partial says that the text goes on in the stream's next line.
	partial bool
	wrapper wrapper
}

// stream tells a container's two apart.
func (e *envelope) stream() int {
	if string(e.parts[envelopeStream]) == "stderr" {
		return 1
	}
	return 0
}

func (e *envelope) hasSourceOf(other *envelope) bool {
	for part := envelopeStream; part < envelopeParts; part++ {
		if !bytes.Equal(e.parts[part], other.parts[part]) {
			return false
		}
	}
	return true
}

// An opener takes wrappers off. It belongs to one goroutine.
type opener struct {
	envelope
	syslog  syslog
	decoded []byte
	stops   scan.Bits
}

// open tries the likely wrapper, and then all. A line that has none is its own text.
func (o *opener) open(line []byte, likely wrapper) bool {
	if likely != noWrapper && o.openAs(line, likely) {
		return true
	}
	for w := criWrapper; w < wrappers; w++ {
		// What a container prints may well start with a time and a word.
		if (w != syslogWrapper || likely == noWrapper) && o.openAs(line, w) {
			return true
		}
	}
	o.envelope = envelope{text: line}
	return false
}

func (o *opener) openAs(line []byte, w wrapper) bool {
	if w != criWrapper || o.wrapper != w { // that sets the same parts each time
		o.envelope = envelope{wrapper: w}
	}
	switch w {
	case criWrapper:
		return o.openCRI(line)
	case dockerWrapper:
		return o.openDocker(line)
	case composeWrapper:
		return o.openCompose(line)
	case stampWrapper:
		return o.openStamp(line)
	}
	if !o.syslog.read(line) || o.syslog.found[syslogProgram] == nil {
		return false
	}
	found := &o.syslog.found
	o.parts[envelopeTime], o.parts[envelopeHost], o.text = found[syslogTime], found[syslogHost], found[syslogMessage]
	o.parts[envelopeProgram], o.parts[envelopePID] = found[syslogProgram], found[syslogPID]
	return true
}

// lastingPrefix returns the start of the line just opened, if any line that has it has the same
// envelope. A busy program's lines share theirs for a second, and a service's for good.
func (o *opener) lastingPrefix(line []byte) []byte {
	var end string
	switch {
	case o.wrapper == syslogWrapper && line[0] != '<':
		end = ": "
	case o.wrapper == composeWrapper:
		end = "| "
	default:
		return nil
	}
	if prefix := line[:len(line)-len(o.text)]; bytes.HasSuffix(prefix, []byte(end)) {
		return prefix
	}
	return nil
}

// endsPrefix is false for a colour or a time, which may be more of compose's envelope.
func endsPrefix(rest []byte) bool { return len(rest) > 0 && rest[0] != 0x1b && !startsWithStamp(rest) }

const shortestStamp = len("2006-01-02T15:04:05Z")

func startsWithStamp(line []byte) bool {
	return len(line) > shortestStamp && line[4] == '-' && line[10] == 'T' && line[13] == ':' && isDigit(line[0])
}

// openCRI reads "TIME stdout F text", with P in place of F if there is more to come.
func (o *opener) openCRI(line []byte) bool {
	if !startsWithStamp(line) {
		return false
	}
	// Runtimes write nine decimals, though some drop the zeros at their end.
	const usual = len("2006-01-02T15:04:05.999999999Z")
	var stamp, rest []byte
	if len(line) > usual && line[usual] == ' ' && line[usual-1] == 'Z' && line[shortestStamp-1] == '.' {
		stamp, rest = line[:usual], line[usual+1:]
	} else {
		stamp, rest = cutWord(line)
	}
	const size = len("stdout F")
	if len(rest) < size || string(rest[:size-1]) != "stdout " && string(rest[:size-1]) != "stderr " || rest[size-1] != 'F' && rest[size-1] != 'P' {
		return false
	}
	if len(rest) > size && rest[size] != ' ' && rest[size] != ':' {
		return false
	}
	o.parts[envelopeTime], o.parts[envelopeStream], o.partial = stamp, rest[:len("stdout")], rest[size-1] == 'P'
	o.text = rest[min(skipWord(rest, size)+1, len(rest)):]
	return true
}

// openDocker reads {"log":"text\n","stream":"stdout","time":"TIME"}.
func (o *opener) openDocker(line []byte) bool {
	const start, stream, time = `{"log":"`, `","stream":"`, `,"time":"`
	rest, ok := bytes.CutPrefix(line, []byte(start))
	if !ok || line[len(line)-1] != '}' {
		return false
	}
	rest = o.decodeString(rest)
	if rest, ok = bytes.CutPrefix(rest, []byte(stream)); !ok {
		return false
	}
	size := bytes.IndexByte(rest, '"')
	if size < 0 {
		return false
	}
	o.parts[envelopeStream], rest = rest[:size], rest[size+1:]
	if !bytes.HasPrefix(rest, []byte(time)) { // attributes come between
		rest = rest[max(bytes.LastIndex(rest, []byte(time)), 0):]
	}
	if stamp, found := bytes.CutPrefix(rest, []byte(time)); found {
		o.parts[envelopeTime] = stamp[:max(bytes.IndexByte(stamp, '"'), 0)]
	}
	text, whole := bytes.CutSuffix(o.decoded, []byte("\n"))
	o.text, o.partial = text, !whole
	return true
}

// decodeString decodes a JSON string up to its closing quote, where the rest starts.
func (o *opener) decodeString(text []byte) (rest []byte) {
	o.stops.Mark(text, '"', '\\', 0)
	dst := Reuse(o.decoded)
	for at := 0; ; {
		stop := o.stops.Next(at)
		if dst = append(dst, text[at:stop]...); stop+1 >= len(text) || text[stop] == '"' {
			o.decoded = dst
			return text[stop:]
		}
		switch at = stop + 2; text[stop+1] {
		case '"', '\\':
			dst = append(dst, text[stop+1])
		case 'n':
			dst = append(dst, '\n')
		default:
			// A surrogate needs the escape after it.
			for at = stop; at < len(text) && text[at] == '\\'; {
				_, size := readEscape(text[at:])
				if at += size; size == 0 {
					return nil
				}
			}
			dst = appendUnescaped(dst, text[stop:at])
		}
	}
}

// openCompose reads "web-1  | text".
func (o *opener) openCompose(line []byte) bool {
	start := skipColours(line, 0)
	end := start
	for end < len(line) && isHostByte(line[end]) && line[end] != ':' {
		end++
	}
	bar := skipBlanks(line, end)
	if end == start || !isLetter(line[start]) || bar == end || bar == len(line) || line[bar] != '|' || !isDigit(line[end-1]) && isLevel(line[start:end]) {
		return false
	}
	text := line[skipColours(line, bar+1):]
	if len(text) > 0 && text[0] != ' ' {
		return false
	}
	o.text = text[skipColours(text, min(1, len(text))):]
	o.openStamp(o.text)
	o.parts[envelopeService] = line[start:end]
	return true
}

func (o *opener) openStamp(line []byte) bool {
	const size = len("2006-01-02T15:04:05.999999999Z")
	if !startsWithStamp(line) || len(line) <= size || line[size-1] != 'Z' || line[size] != ' ' {
		return false
	}
	o.parts[envelopeTime], o.text = line[:size], line[size+1:]
	return true
}
