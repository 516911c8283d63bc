package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestATargetIsSharedByWhatThePatternsCouldMatch(t *testing.T) {
	for _, c := range []struct {
		routes string // the first reads eu.a
		shared bool
	}{
		{`eu\..*>out`, true},
		{`eu\.a>out`, false},
		{`eu.a>out`, true},
		{`(?i)eu\.(.*)>$1`, true},
		{`.*\.a>$0.json`, false},
		{`^eu\.(.*)$>json.$1`, false},
		{`(eu|us)\.(.*)>json.$2`, true},
		{`(eu|us)\.(.*)>json.$2.$1`, false},
		{`(eu\.(.*))>json.$2`, false},
		{`eu\.a>out eu\.b>out`, true},
		{`eu\.(.*)>$1.json us\.(.*)>$1.json`, true},
		{`eu\.(.*)>$1.json us\.(\d+)>$1.json`, false},
		{`eu\..*>$0.json us\..*>$0.json`, false},
		{`eu\.a>x.us.a.json us\..*>x.$0.json`, true},
	} {
		text := oneTable + "pipelines:\n"
		for i, route := range strings.Fields(c.routes) {
			from, to, _ := strings.Cut(route, ">")
			text += fmt.Sprintf("- {name: p%d, from: {pattern: '%s', table: t}, to: {topic: %s}}\n", i, from, to)
		}
		pipelines, _, err := mustParse(t, text).Resolve([]string{"eu.a"})
		if err != nil || len(pipelines) != 1 || pipelines[0].SharesTarget != c.shared {
			t.Errorf("%s: want shared to be %v; got %+v, %v", c.routes, c.shared, pipelines, err)
		}
	}
}
