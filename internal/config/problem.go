package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/internal/support/suggest"
)

// A Problem is a mistake in a file, or a warning about it.
type Problem struct {
	File    string
	Line    int
	Column  int // 0 where the line says enough
	Warning bool
	Note    bool // less than a warning
	Message string
	Detail  string // lines to show under the message, if any
}

// String returns the problem as a line in the form that editors can follow, and then its detail.
func (p Problem) String() string {
	place := fmt.Sprintf("%s:%d:", p.File, p.Line)
	if p.Column > 0 {
		place += fmt.Sprintf("%d:", p.Column)
	}
	if p.Warning {
		place += " warning:"
	}
	if p.Note {
		place += " note:"
	}
	lines := []string{show.Line(place + " " + p.Message)}
	for line := range strings.Lines(p.Detail) {
		lines = append(lines, "  "+show.Line(strings.TrimSuffix(line, "\n")))
	}
	return strings.Join(lines, "\n")
}

// An Error lists a file's mistakes in the order of their lines. The warnings
// are among them, as one may explain a mistake.
type Error struct {
	Problems []Problem
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func (l *loader) fail(at node, format string, args ...any) {
	l.mistakes++
	l.report(at, false, fmt.Sprintf(format, args...))
}

// failWith is fail with lines to show under the message.
func (l *loader) failWith(at node, detail, format string, args ...any) {
	l.fail(at, format, args...)
	l.problems[len(l.problems)-1].Detail = detail
}

func (l *loader) note(at node, format string, args ...any) {
	l.notes = append(l.notes, Problem{File: at.file, Line: at.line, Note: true, Message: fmt.Sprintf(format, args...)})
}

func (l *loader) warn(at node, format string, args ...any) {
	l.report(at, true, fmt.Sprintf(format, args...))
}

func (l *loader) report(at node, warning bool, message string) {
	if at.path != "" {
		message = at.path + ": " + message
	}
	l.problems = append(l.problems, Problem{File: cmp.Or(at.file, l.path), Line: at.line, Column: at.column, Warning: warning, Message: message})
}

func (l *loader) sortedProblems() []Problem {
	slices.SortStableFunc(l.problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return l.problems
}

// propose suggests the choice that is closest to a wrong word, or else lists them all.
func propose(word string, choices []string) string {
	if meant, ok := suggest.Closest(word, choices); ok {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "expected " + oneOf(choices)
}

func oneOf(choices []string) string {
	const most = 12
	if len(choices) > most {
		return fmt.Sprintf("%s or one of %d more", strings.Join(choices[:most], ", "), len(choices)-most)
	}
	return show.OneOf(choices)
}

// causes flattens errors that were joined with [errors.Join].
func causes(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, err := range joined.Unwrap() {
		all = append(all, causes(err)...)
	}
	return all
}
