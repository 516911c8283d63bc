package config

import (
	"os"
	"regexp"
	"strings"
)

// withVariables expands ${VAR} and ${VAR:-default} in a scalar before r reads it.
// It works on the parsed value, so no variable can change the file's structure.
func withVariables[V any](r reader[V]) reader[V] {
	r.form.Variables = true
	return reader[V]{form: r.form, read: func(l *loader, n node, into *V) {
		before := l.mistakes
		expanded := *n.Node // an alias may share the original
		expanded.Value = l.expand(n)
		if l.mistakes == before {
			n.Node = &expanded
			r.read(l, n, into)
		}
	}}
}

const variableName = `[A-Za-z_]\w*`

// VariablePattern is a regular expression, for Go and JavaScript alike, for ${VAR} and ${VAR:-default}.
const VariablePattern = `\$\{(` + variableName + `)(:-([^{}]*))?\}`

var (
	reference = regexp.MustCompile(`\$\{[^}]*\}?`)
	variable  = regexp.MustCompile("^" + VariablePattern + "$")
)

func (l *loader) expand(n node) string {
	return reference.ReplaceAllStringFunc(n.Value, func(written string) string {
		parts := variable.FindStringSubmatch(written)
		if parts == nil {
			l.fail(n, "%q is not a variable; write ${NAME} or ${NAME:-default}, and not one inside another", written)
			return ""
		}
		name, hasDefault, fallback := parts[1], strings.HasPrefix(parts[2], ":-"), parts[3]
		value, set := os.LookupEnv(name)
		switch {
		case value == "" && hasDefault:
			return fallback
		case !set:
			l.fail(n, "the variable %s is not set; set it, or give a default as in ${%[1]s:-value}", name)
		}
		return value
	})
}
