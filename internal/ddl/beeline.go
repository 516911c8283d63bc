package ddl

import (
	"regexp"
	"strings"
)

var (
	boxedCreate = regexp.MustCompile(`(?m)^\s*\| +(?:createtab_stmt +\||CREATE )`)
	boxedLine   = regexp.MustCompile(`(?m)^( *)\|(.*)\| *$`)

	// The box's rules and heading, and what the shells print around a result.
	shellOutput = regexp.MustCompile(`(?mi)^ *(?:\+-[-+]*\+|\| +createtab_stmt +\||createtab_stmt|OK|\d+ rows selected .*|Time taken: .*|(?:hive[^>\n]*|\d+: jdbc:[^>\n]*)> *show create table .*) *$`)
)

// stripShellOutput removes what beeline and the hive shell add to the output of SHOW
// CREATE TABLE. All that is left keeps its line and column.
func stripShellOutput(text string) string {
	if !boxedCreate.MatchString(text) && !strings.Contains(text, "\nTime taken: ") {
		return text
	}
	return boxedLine.ReplaceAllString(shellOutput.ReplaceAllString(text, ""), "$1 $2")
}
