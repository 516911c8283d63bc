package thrift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

func (c *codec) Traits() serde.Traits { return serde.Traits{Describe: c.Describe, Container: c} }

func (c *codec) Describe() serde.Description {
	d := serde.Description{
		Details: []serde.Detail{
			{Name: "protocol", Value: c.protocol.String()},
			{Name: "field ids", Value: "from " + cmp.Or(c.file, "the order of the columns")},
			{Name: "files", Value: "SequenceFile; compression: " + c.compression.String()},
		},
		Departures: []string{
			"Hive needs the struct's compiled Java class, and cannot write Thrift.",
			"Hive reads an absent number as 0 and an absent boolean as false; here they are null.",
			"Hive passes over a field of the wrong type, and bytes after the struct; here they make a bad record.",
		},
		Warnings: c.warnings,
	}
	if !c.namesClass {
		d.Misreadings = []string{"Hive needs the struct's Java class; name it in the property " + keyClass + "."}
	}
	describeStructs(&d, c.root)
	return d
}

// describeStructs adds each struct as a .thrift file would declare it, after those that it holds.
func describeStructs(d *serde.Description, n *node) {
	if n.elem != nil {
		describeStructs(d, n.elem)
	}
	if n.members == nil {
		return
	}
	var fields []string
	for _, m := range n.members {
		text := fmt.Sprintf("%d: %s %s", m.ID, m.Type, m.Name)
		if m.Required {
			text = fmt.Sprintf("%d: required %s %s", m.ID, m.Type, m.Name)
		}
		if m.node == nil {
			text += " /* left out */"
		} else {
			describeStructs(d, m.node)
		}
		fields = append(fields, text)
	}
	detail := serde.Detail{Name: n.typ.Kind.String() + " " + n.typ.Name, Value: "{" + strings.Join(fields, ", ") + "}"}
	if !slices.Contains(d.Details, detail) {
		d.Details = append(d.Details, detail)
	}
}
