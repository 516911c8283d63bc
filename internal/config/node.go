package config

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// A node is a value in the file, and the place to name in a problem with it.
type node struct {
	*yaml.Node // never an alias; nil for a key that is absent

	name         string // its key
	path         string // such as "pipelines[0].from"
	file         string // empty for the config itself
	line, column int
}

func (n node) given() bool { return n.Node != nil }

// blank reports whether nothing at all was written for n.
func (n node) blank() bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0
}

func (n node) doubleQuoted() bool { return n.Style&yaml.DoubleQuotedStyle != 0 }

func (n node) block() bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// child returns the node for the value of one of n's keys.
func (n node) child(key, value *yaml.Node) node {
	name := resolve(key).Value
	return node{Node: resolve(value), name: name, path: joinPath(n.path, name), line: key.Line}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entries returns a mapping's values in order, then those that it takes from
// others by "<<" and does not override.
func (l *loader) entries(n node) []node {
	var entries []node
	taken := map[string]bool{}
	visited := map[*yaml.Node]bool{} // so that merges of merges can neither loop nor multiply
	var gather func(mapping *yaml.Node)
	gather = func(mapping *yaml.Node) {
		if visited[mapping] {
			return
		}
		visited[mapping] = true
		var merged []*yaml.Node
		lines := map[string]int{}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			key := resolve(mapping.Content[i])
			entry := n.child(mapping.Content[i], mapping.Content[i+1])
			switch {
			case key.Kind != yaml.ScalarNode:
				l.fail(node{path: n.path, line: entry.line}, "a key must be plain text")
			case key.Value == "<<" && key.Style == 0:
				merged = append(merged, l.mergedMappings(entry)...)
			case lines[entry.name] > 0:
				l.fail(entry, "this key is already set on line %d; remove or rename one", lines[entry.name])
			default:
				lines[entry.name] = entry.line
				if !taken[entry.name] {
					taken[entry.name] = true
					entries = append(entries, entry)
				}
			}
		}
		for _, other := range merged {
			gather(other)
		}
	}
	gather(n.Node)
	return entries
}

func (l *loader) mergedMappings(merge node) []*yaml.Node {
	sources := []*yaml.Node{merge.Node}
	if merge.Kind == yaml.SequenceNode {
		sources = merge.Content
	}
	var mappings []*yaml.Node
	for _, source := range sources {
		if source = resolve(source); source.Kind == yaml.MappingNode {
			mappings = append(mappings, source)
		} else {
			l.fail(merge, "only keys and values can be merged, as in <<: *defaults")
		}
	}
	return mappings
}

// entries is like [loader.entries], but reports no mistakes.
func (n node) entries() []node { return new(loader).entries(n) }

// has reports whether the first key of a dotted path is below n.
func (n node) has(path string) bool { return n.find(path).path != n.path }

// find returns the node at a dotted path below n, or the last that there is on the way.
func (n node) find(path string) node {
	if !n.given() || n.Kind != yaml.MappingNode {
		return n
	}
	for _, entry := range n.entries() {
		if entry.name == path {
			return entry
		}
		if rest, found := strings.CutPrefix(path, entry.name+"."); found {
			return entry.find(rest)
		}
	}
	return n
}
