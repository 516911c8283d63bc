package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/pipeline"
)

type pipelineDraft struct {
	name       placed[string]
	from, to   sideDraft
	shape      placed[shapeDraft]
	onError    pipeline.OnError
	deadLetter placed[string]

	startsAtGroup bool
}

func (d *pipelineDraft) options() expr.Options {
	return expr.Options{
		IgnoreExtraKeys: d.from.ignoreExtraKeys.value,
		Field:           d.from.field,
		Match:           d.from.match.value,
		Ignore:          d.from.ignore.value,
		Shape:           d.shape.value.shape(),
		Key:             d.to.key,
		Timestamp:       d.to.timestamp,
		Staged:          d.to.directory.path.at.given(),
	}
}

var pipelineKeys = section(
	required("name", "what logs and dead letters call this pipeline", place(scalar(parseName)),
		func(p *pipelineDraft) *placed[string] { return &p.name }).
		more("No two may share one."),
	required("from", "what is read, as in {topic: users.raw, table: users}", fromKeys,
		func(p *pipelineDraft) *sideDraft { return &p.from }),
	optional("shape", "which columns are renamed, added and left out", place(shapeKeys),
		func(p *pipelineDraft) *placed[shapeDraft] { return &p.shape }),
	required("to", "what is written, as in {topic: users.json}", toKeys,
		func(p *pipelineDraft) *sideDraft { return &p.to }).
		more("At least one of the two sides names a table."),
	optional("on_error", "what becomes of a bad record",
		choice(when("dead_letter", pipeline.DeadLetter), when("skip", pipeline.Skip), when("stop", pipeline.Stop)),
		func(p *pipelineDraft) *pipeline.OnError { return &p.onError }).byDefault("dead_letter").
		more("`dead_letter` sets it aside, `skip` drops it, and `stop` ends the run there."),
	optional("dead_letter", "the topic for bad records", place(targetTopic),
		func(p *pipelineDraft) *placed[string] { return &p.deadLetter }).otherwise("the source topic plus `"+deadLetterSuffix+"`").
		more("It cannot be any pipeline's output."),
	optional("start", "where a target starts that the group's offsets were not committed for", choice(when("refuse", false), when("group", true)),
		func(p *pipelineDraft) *bool { return &p.startsAtGroup }).byDefault("refuse").
		more("`refuse` stops the run, since the target would lack what was read before. `group` starts it at those offsets."),
)

func parseName(name string) (string, error) {
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%q cannot be a name; write one line of visible text", name)
	}
	return name, nil
}

// A sideDraft is a pipeline's "from" or "to".
type sideDraft struct {
	topic, table    placed[string]
	pattern         placed[*regexp.Regexp]
	ignoreExtraKeys placed[bool]
	match, ignore   placed[[]expr.Test]

	directory directoryDraft

	field, key, timestamp string
	allowsExpired         bool
}

var fromKeys = section(
	required("topic", "the Kafka topic to read", place(sourceTopic),
		func(s *sideDraft) *placed[string] { return &s.topic }).unless("pattern"),
	optional("pattern", "a regular expression, in Go's syntax, for the whole names of topics, in place of topic", place(withVariables(scalar(parsePattern))),
		func(s *sideDraft) *placed[*regexp.Regexp] { return &s.pattern }).
		more("In `to.topic`, `to.directory` and `dead_letter`, `$1` to `$9` stand for its groups and `$0` for the whole name."),
	optional("table", "the table that reads the topic's messages", place(text),
		func(s *sideDraft) *placed[string] { return &s.table }).otherwise("JSON"),
	optional("extra_keys", "what becomes of a key that is not a column, where the source is JSON", place(choice(when("refuse", false), when("ignore", true))),
		func(s *sideDraft) *placed[bool] { return &s.ignoreExtraKeys }).byDefault("refuse").
		more("`refuse` makes a bad record, since a misspelt key would blank a field. `ignore` leaves it out."),
	optional("field", "the field of a JSON envelope that holds the text, such as message", nonEmptyText(text),
		func(s *sideDraft) *string { return &s.field }),
	optional("match", `the records to take, as in {prefix: "D"}`, place(notEmpty(list(testKeys))),
		func(s *sideDraft) *placed[[]expr.Test] { return &s.match }).otherwise("all"),
	optional("ignore", `the records to count and pass over, as in {prefix: "#"}`, place(notEmpty(list(testKeys))),
		func(s *sideDraft) *placed[[]expr.Test] { return &s.ignore }),
)

var testKeys = exactlyOne([]string{"prefix", "pattern"}, section(
	optional("prefix", "the text that the record begins with", nonEmptyText(delimiter),
		func(t *expr.Test) *string { return &t.Prefix }),
	optional("pattern", "a regular expression, in Go's syntax, that is found somewhere in the record", scalar(parseRecordPattern),
		func(t *expr.Test) **regexp.Regexp { return &t.Pattern }),
))

func parseRecordPattern(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, errors.New("an empty pattern is found in every record")
	}
	return regexp.Compile(text)
}

var toKeys = section(
	required("topic", "the Kafka topic to write", place(targetTopic),
		func(s *sideDraft) *placed[string] { return &s.topic }).unless("directory"),
	optional("directory", "the folder for a table's files, in place of topic", place(withVariables(scalar(parseDirectory).as(Path, ""))),
		func(s *sideDraft) *placed[string] { return &s.directory.path }),
	optional("table", "the table that writes the messages or files", place(text),
		func(s *sideDraft) *placed[string] { return &s.table }).otherwise("JSON"),
	optional("key", "the column that is each message's key", nonEmptyText(text),
		func(s *sideDraft) *string { return &s.key }).otherwise("the input's key"),
	optional("timestamp", "the column that is each message's timestamp", nonEmptyText(text),
		func(s *sideDraft) *string { return &s.timestamp }).otherwise("the input's timestamp"),
	optional("expired", "what becomes of a row whose timestamp column is already past the topic's retention", choice(when("refuse", false), when("allow", true)),
		func(s *sideDraft) *bool { return &s.allowsExpired }).byDefault("refuse").
		more("`refuse` makes a bad record, since Kafka would delete the row at once. `allow` writes it."),
	optional("file_bytes", "the size at which a file is finished", place(size),
		func(s *sideDraft) *placed[int] { return &s.directory.fileBytes }).byDefault("128MiB"),
	optional("file_age", "how long a row may wait in an unfinished file", place(duration(24)),
		func(s *sideDraft) *placed[time.Duration] { return &s.directory.fileAge }).byDefault("10m"),
	optional("compression", "how text files are compressed",
		place(choice(when("none", ""), when("gzip", ".gz"), when("zstd", ".zst"), when("snappy", ".snappy"), when("deflate", ".deflate"))),
		func(s *sideDraft) *placed[string] { return &s.directory.compression }).byDefault("none"),
)
