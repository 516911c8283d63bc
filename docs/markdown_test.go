package docs

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

var repository = os.DirFS("..")

// A page is a Markdown file, cut into its prose and its fenced blocks.
type page struct {
	prose  string // with the blocks' lines left empty, so that lines keep their numbers
	blocks []block
}

type block struct {
	line     int
	leadIn   string // the last line of prose above it
	comment  string // the text of an HTML comment between the two
	language string
	text     string
}

func parsePage(text string) (p page) {
	var prose strings.Builder
	var next block
	fenced := false
	for i, line := range strings.Split(text, "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		comment, isComment := strings.CutPrefix(line, "<!-- ")
		switch {
		case isFence && fenced:
			p.blocks, next, fenced = append(p.blocks, next), block{}, false
		case isFence:
			next.line, next.language, fenced = i+1, language, true
		case fenced:
			next.text += line + "\n"
		case isComment:
			next.comment = strings.TrimSuffix(comment, " -->")
		case line != "":
			next = block{leadIn: line}
			prose.WriteString(line)
		}
		prose.WriteByte('\n')
	}
	p.prose = prose.String()
	return p
}

// allPages returns every Markdown file of the repository, by its path.
func allPages(t *testing.T) map[string]page {
	t.Helper()
	pages := map[string]page{}
	kafkatest.Must(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		pages[name] = parsePage(string(text))
		return err
	}))
	return pages
}
