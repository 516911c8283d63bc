package table

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/streamserde/streamserde/serde"
)

// A Description tells people how a table reads and writes.
type Description struct {
	Format string // the SerDe's short name
	serde.Description

	// Read and Write are the steps of the chain, in order.
	Read, Write []string
	// Unwritable says why the table can only be read, if so.
	Unwritable error
}

// Describe returns the table's description.
func (t *Table) Describe() Description {
	d := Description{Format: t.format.Name}
	if describer, ok := t.codec.(serde.Describer); ok {
		d.Description = describer.Describe()
	}
	d.Warnings = t.Warnings()
	d.Unwritable = t.Unwritable()

	step := func(read, write string) {
		if d.Read = append(d.Read, read); write != "" {
			d.Write = append(d.Write, write)
		}
	}
	step("message", "message")
	if named, found := serde.LookupFraming(t.def.Framing); found {
		step(named.Name, named.Name)
	}
	if t.framing.start != nil {
		step("join lines by "+recordStart, "check lines against "+recordStart)
	}
	if t.charset != nil {
		step("from "+t.charset.Name, "to "+t.charset.Name)
	}
	for _, r := range t.def.Rewrite {
		if r.To == "" {
			step(fmt.Sprintf("strip %q", r.From), "")
		} else {
			step(fmt.Sprintf("rewrite %q to %q", r.From, r.To), fmt.Sprintf("rewrite %q to %q", r.To, r.From))
		}
	}
	step(t.format.Name, t.format.Name)
	step("row", "row")
	slices.Reverse(d.Write)

	if t.format.Text {
		t.describeFraming(&d.Description)
	}
	return d
}

func (t *Table) describeFraming(d *serde.Description) {
	detail := func(name, value string) { d.Details = append(d.Details, serde.Detail{Name: name, Value: value}) }
	if t.framing.isLines && t.framing.lineEnd != "\n" {
		detail("line end", strconv.Quote(t.framing.lineEnd))
	}
	if describer, ok := t.framing.files.(serde.Describer); ok {
		d.Details = append(d.Details, describer.Describe().Details...)
	}
	if t.framing.start != nil {
		detail("record start", t.def.RecordStart)
		d.Departures = append(d.Departures, "A record runs on to the next line that begins as "+recordStart+" says; Hive makes a row of each line.")
	}
	if t.charset != nil {
		detail("charset", t.charset.Name)
	}
	if t.framing.header > 0 {
		detail("header lines", fmt.Sprintf("%d, in files only", t.framing.header))
	}
	if t.framing.footer > 0 {
		detail("footer lines", fmt.Sprintf("%d, in files only", t.framing.footer))
	}
	if t.framing.isLines {
		d.Departures = append(d.Departures, "A lone CR is data; Hive ends a line there.")
	}
	if !t.TakesEmptyRecords() {
		d.Departures = append(d.Departures, "An empty line is counted and gives no row; Hive makes a row of it.")
	}
}
