package fixed

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

func (c *codec) Traits() serde.Traits { return serde.Traits{Describe: c.Describe} }

func (c *codec) Describe() serde.Description {
	d := serde.Description{
		Details:    []serde.Detail{{Name: "record width", Value: c.count(c.width)}},
		Departures: []string{"Hive has no fixed-width SerDe; a RegexSerDe with counted groups comes closest."},
	}
	for i := range c.fields {
		f := &c.fields[i]
		d.Details = append(d.Details, serde.Detail{Name: "at " + f.place(), Value: f.describe()})
	}
	return d
}

func (f *field) describe() string {
	switch {
	case f.literal != "":
		return "always " + strconv.Quote(f.literal)
	case f.isFiller:
		return "filler"
	}
	facts := []string{"left", fmt.Sprintf("padded with %q", f.padding)}
	if f.right {
		facts[0] = "right"
	}
	if f.sign != minus {
		facts = append(facts, "sign "+signNames[f.sign])
	}
	if f.implied {
		facts = append(facts, "point implied")
	}
	if f.hasNull {
		facts = append(facts, fmt.Sprintf("null is %q", f.null))
	}
	return f.name + ": " + strings.Join(facts, ", ")
}
