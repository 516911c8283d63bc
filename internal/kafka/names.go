package kafka

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

var unfitForName = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// FitCharacters replaces those that a topic's name cannot have.
func FitCharacters(name string) string { return unfitForName.ReplaceAllString(name, "-") }

// FitName returns a name that can be part of a topic's. One that had to be altered
// ends in a hash, so that no two share it.
func FitName(name string) string {
	const limit = 200
	safe := FitCharacters(name)
	if safe == name && len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", safe[:min(len(safe), limit)], sum[:6])
}
