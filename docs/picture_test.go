package docs

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

var update = flag.Bool("update", false, "draw demo.svg again")

func TestThePictureShowsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()
	want := drawTerminal(excerpt(streamserde(t, "demo")))
	if *update {
		kafkatest.Must(t, os.WriteFile("demo.svg", []byte(want), 0o644))
	}
	got, err := os.ReadFile("demo.svg")
	kafkatest.Must(t, err)
	if string(got) != want {
		t.Error("demo.svg is stale; run: go test ./docs -run Picture -update")
	}
}

const elision = "..."

// excerpt keeps what fits a README: the example that ends with the dead letter.
func excerpt(output string) []string {
	var example []string
	for paragraph := range strings.SplitSeq(output, "\n\n") {
		if titleLine.MatchString(paragraph) {
			example = nil
		}
		if example = append(example, paragraph); strings.Contains(paragraph, " !! ") {
			break
		}
	}
	return strings.Split("$ streamserde demo\n"+elision+"\n"+strings.Join(example, "\n\n"), "\n")
}

var titleLine = regexp.MustCompile(`^(\d+\.|\$) `)

// drawTerminal places each character itself, so that columns line up in any font.
func drawTerminal(lines []string) string {
	const (
		charWidth, lineHeight, margin = 8, 18, 16
		plain, dim, title, row, bad   = "#e6edf3", "#8b949e", "#79c0ff", "#7ee787", "#ffa657"
	)
	var text strings.Builder
	columns, arrowAt, outputColor := 0, 0, plain
	for i, line := range lines {
		if input, _, found := strings.Cut(line, " -> "); found {
			arrowAt, outputColor = utf8.RuneCountInString(input), row
		} else if strings.Contains(line, " !! ") {
			outputColor = bad
		} else if line == "" || line == elision {
			outputColor = plain
		}
		left, right := plain, outputColor
		if titleLine.MatchString(line) {
			left, right = title, title
		} else if line == elision || strings.Contains(line, "-----") {
			left, right = dim, dim
		}
		chars := []rune(line)
		columns = max(columns, len(chars))
		cut := min(arrowAt, len(chars))
		for _, part := range []struct {
			from, to int
			color    string
		}{{0, cut, left}, {cut, len(chars), right}} {
			var places []string
			var shown []rune
			for at := part.from; at < part.to; at++ {
				if chars[at] != ' ' {
					places, shown = append(places, fmt.Sprint(margin+at*charWidth)), append(shown, chars[at])
				}
			}
			if len(shown) > 0 {
				fmt.Fprintf(&text, "<text x=%q y=\"%d\" fill=%q>%s</text>\n",
					strings.Join(places, " "), margin+(i+1)*lineHeight-4, part.color, html.EscapeString(string(shown)))
			}
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img"
  font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13">
<title>streamserde demo: lines of text beside their JSON rows, and one dead letter</title>
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
%[3]s</svg>
`, 2*margin+columns*charWidth, 2*margin+len(lines)*lineHeight, &text)
}
