package cli

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/sink"
)

// Two columns, with the indent and the arrow, fit in 100.
const (
	inputWidth  = 39
	outputWidth = 53
)

// A demoPage lays out what the demo did.
type demoPage struct{ out io.Writer }

const demoOpening = `streamserde turns Kafka topics of Hive-table text into JSON rows, and back.
These messages have just gone through Kafka brokers that run inside this program.
`

func (d demoPage) example(number int, e example, results *exampleResult) {
	fmt.Fprintf(d.out, "\n%d. %s\n   configs/%s\n", number, e.title, e.file)
	for _, p := range results.config.Pipelines {
		fmt.Fprintln(d.out)
		d.beside(p.From+sideOf(p.FromTable), "  ", []string{p.Target() + sideOf(p.ToTable)})
		d.beside(strings.Repeat("-", inputWidth), "  ", []string{strings.Repeat("-", outputWidth)})
		for _, input := range results.topics[p.From] {
			d.message(p, input, results.topics)
		}
	}
}

func sideOf(table string) string {
	if table == "" {
		return ""
	}
	return " (table " + table + ")"
}

// message shows an input beside the output or the dead letter that has its key.
func (d demoPage) message(p config.Pipeline, input *kgo.Record, topics map[string][]*kgo.Record) {
	sameKey := func(r *kgo.Record) bool { return bytes.Equal(r.Key, input.Key) }
	if i := slices.IndexFunc(topics[p.To], sameKey); i >= 0 {
		d.beside(string(input.Value), "->", []string{string(topics[p.To][i].Value)})
	}
	if i := slices.IndexFunc(topics[p.DeadLetter], sameKey); i >= 0 {
		headers := map[string]string{}
		for _, h := range topics[p.DeadLetter][i].Headers {
			headers[h.Key] = string(h.Value)
		}
		fmt.Fprintln(d.out)
		d.beside(string(input.Value), "!!", []string{
			"a dead letter, kept whole in " + p.DeadLetter,
			"column: " + headers[sink.HeaderColumn],
			"reason: " + headers[sink.HeaderError],
		})
	}
}

// beside prints a text on the left and some on the right, each wrapped in its column.
func (d demoPage) beside(input, arrow string, outputs []string) {
	left := wrapColumn(show.Line(input), inputWidth)
	var right []string
	for _, output := range outputs {
		right = append(right, wrapColumn(show.Line(output), outputWidth)...)
	}
	height := max(len(left), len(right))
	left = append(left, make([]string, height-len(left))...)
	right = append(right, make([]string, height-len(right))...)
	for i := range height {
		fmt.Fprintln(d.out, strings.TrimRight(fmt.Sprintf("   %-*s %2s %s", inputWidth, left[i], arrow, right[i]), " "))
		arrow = ""
	}
}

// wrapColumn cuts text into lines of at most width characters, of which all but
// the first are indented. It breaks between fields where it can, else between words.
func wrapColumn(text string, width int) []string {
	var lines []string
	for len([]rune(text)) > width {
		head := string([]rune(text)[:width])
		cut := max(strings.LastIndex(head, `,"`)+1, strings.LastIndex(head, "^"))
		if cut < width/4 {
			cut = strings.LastIndex(head, " ") + 1
		}
		if cut < width/4 {
			cut = len(head)
		}
		lines = append(lines, text[:cut])
		text = " " + text[cut:]
	}
	return append(lines, text)
}

const demoClosing = `
Try next, from a copy of the repository (with "go run ./cmd/streamserde" for "streamserde"):

   # a table on a file, with no Kafka
   streamserde decode -c configs/nested.yaml configs/feeds/orders.raw

   # a throwaway broker that stays up: write to users.raw with any Kafka client
   streamserde run -c configs/pipes.yaml --embedded 127.0.0.1:9092

   # your own feed: copy an example, put in your columns and topics, then
   streamserde run -c feeds.yaml --brokers HOST:9092
`
