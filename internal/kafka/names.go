package kafka

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

var illegalInName = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// SafeCharacters replaces the characters that a topic's name cannot have.
func SafeCharacters(name string) string { return illegalInName.ReplaceAllString(name, "-") }

// SafeName returns a name that can be part of a topic's name. One that had to be altered
// ends in a hash, so that different names stay different.
func SafeName(name string) string {
	const limit = 200
	safe := SafeCharacters(name)
	if safe == name && len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", safe[:min(len(safe), limit)], sum[:6])
}
