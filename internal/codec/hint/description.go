package hint

import "github.com/streamserde/streamserde/serde"

// A Description builds a [serde.Description].
type Description struct{ serde.Description }

// Detail adds a setting that is in effect.
func (d *Description) Detail(name, value string) {
	d.Details = append(d.Details, serde.Detail{Name: name, Value: value})
}

// DepartsIf adds one of the departures from Hive, if it applies.
func (d *Description) DepartsIf(applies bool, sentence string) {
	if applies {
		d.Departures = append(d.Departures, sentence)
	}
}

// MisreadsIf adds a reason why Hive would misread the table's files, if it applies.
func (d *Description) MisreadsIf(applies bool, sentence string) {
	if applies {
		d.Misreadings = append(d.Misreadings, sentence)
	}
}
