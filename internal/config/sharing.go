package config

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// markSharedTargets sets SharesTarget on the resolved pipelines. It goes by what the patterns
// could match, since a target is created when its first source appears.
func (c *Config) markSharedTargets(resolved []Pipeline) {
	for _, declared := range c.Pipelines {
		if declared.To == "" {
			continue
		}
		mayWrite, merges := func(topic string) bool { return topic == declared.To }, false
		if declared.Pattern != nil {
			mayWrite, merges = targetsOf(declared.Pattern, declared.To)
		}
		for i, p := range resolved {
			if p.Name == declared.Name && merges || p.Name != declared.Name && p.To != "" && mayWrite(p.To) {
				resolved[i].SharesTarget = true
			}
		}
	}
}

// targetsOf returns a test for the topics that a template can give under a pattern.
// Merges reports whether two sources can get the same target.
func targetsOf(pattern *regexp.Regexp, template string) (mayWrite func(topic string) bool, merges bool) {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // it has been compiled
	groups := map[int]*syntax.Regexp{0: tree}
	collectGroups(tree, groups)

	var form strings.Builder
	var used []int
	references := groupReference.FindAllString(template, -1)
	for i, literal := range groupReference.Split(template, -1) {
		form.WriteString(regexp.QuoteMeta(literal))
		if i < len(references) {
			n := int(references[i][1] - '0')
			used = append(used, n)
			form.WriteString("(?:" + groups[n].String() + ")?") // a group may take no part in a match
		}
	}
	merges = !slices.Contains(used, 0) && variesOutside(tree, used)
	compiled, err := regexp.Compile("^" + form.String() + "$")
	if err != nil { // it has grown too large, so take it to fit any name
		return func(string) bool { return true }, merges
	}
	return compiled.MatchString, merges
}

// collectGroups also removes the assertions, which would mean something else in another name.
func collectGroups(re *syntax.Regexp, groups map[int]*syntax.Regexp) {
	switch re.Op {
	case syntax.OpCapture:
		groups[re.Cap] = re
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		*re = syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	for _, sub := range re.Sub {
		collectGroups(sub, groups)
	}
}

// variesOutside reports whether two matches can differ outside the groups that are used.
func variesOutside(re *syntax.Regexp, used []int) bool {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return false
	case syntax.OpLiteral:
		return re.Flags&syntax.FoldCase != 0
	case syntax.OpCapture:
		return !slices.Contains(used, re.Cap) && variesOutside(re.Sub[0], used)
	case syntax.OpConcat:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return variesOutside(sub, used) })
	}
	return true
}
