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
	d := Description{Format: t.format.Name, Description: t.traits.Describe()}
	d.Misreadings = append(t.chainMisreadings(), d.Misreadings...)
	d.Warnings = t.Warnings()
	d.Unwritable = t.Unwritable()

	step := func(read, write string) {
		d.Read = append(d.Read, read)
		if write != "" {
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
	d.Details = append(d.Details, t.framing.traits.Details...)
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

// chainMisreadings returns the [serde.Description.Misreadings] that are not the SerDe's own.
func (t *Table) chainMisreadings() (reasons []string) {
	add := func(applies bool, reason string) {
		if applies {
			reasons = append(reasons, reason)
		}
	}
	def, f := t.def, &t.framing
	add(len(t.format.Classes) == 0, fmt.Sprintf("Hive has no SerDe for the format %s, so this statement is only for streamserde.", t.format.Name))
	add(slices.ContainsFunc(def.Rewrite, func(r Rewrite) bool { return r.To != "" }),
		"Hive applies no rewrite, and would misread these files; archive to a table that has none.")
	add(!f.isLines && f.messages != nil, fmt.Sprintf("Hive cannot cut these files into records, as it lacks the framing %s.", def.Framing))
	add(f.isLines && !t.hasHadoopLines(), "Hive ends a line at the byte LF or CR, and would misread these files; archive with the default line end, in UTF-8.")
	add(f.start != nil, "Hive makes a row of each line, and would misread a record of several.")
	add(def.Timezone != nil && def.Timezone.String() != "UTC" && t.format.Text, fmt.Sprintf("Hive would show times as they are written, in %s and not in UTC.", def.Timezone))
	return reasons
}

// hasHadoopLines reports whether records end in the bytes that end Hadoop's lines.
func (t *Table) hasHadoopLines() bool {
	end, _ := t.charset.Bytes(t.framing.lineEnd)
	return t.framing.isLines && slices.Contains([]string{"\n", "\r\n", "\r"}, string(end))
}
