package load

import (
	"cmp"
	"maps"
)

// A position is a place between two messages. It counts records and not bytes,
// so it holds in compressed files too, and where a record gives many messages.
type position struct {
	File    int   `json:"file"`    // how many files are done
	Records int64 `json:"records"` // how many of the next file's records are
	Rows    int   `json:"rows"`    // how many messages of the next record are
	Line    int   `json:"line"`    // where the last of those began, for people
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Records, other.Records), cmp.Compare(p.Rows, other.Rows))
}

// filesStarted returns how many files something has been taken from.
func (p position) filesStarted() int {
	if p.Records > 0 || p.Rows > 0 {
		return p.File + 1
	}
	return p.File
}

// Counts say what became of the records.
type Counts struct {
	Messages int64 `json:"messages"`
	Bad      int64 `json:"bad"`
	Empty    int64 `json:"empty"`
	// Unkept counts the bad records that are missing from their file, for their size.
	Unkept int64 `json:"unkept"`
	// Expired counts the messages that were already past the topic's retention.
	Expired int64 `json:"expired"`
	// Changes counts what the tables allowed to be lost or altered, by a phrase for it.
	Changes map[string]int64 `json:"changes,omitempty"`
}

// progress is all that a commit records.
type progress struct {
	position
	Counts
	Kept checksum `json:"kept"` // of the file of bad records
}

func (p progress) clone() progress {
	p.Changes = maps.Clone(p.Changes)
	return p
}
