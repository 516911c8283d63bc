package table

// WithoutFusion returns the table as it would be with no fusion, and whether it has one.
func (t *Table) WithoutFusion() (*Table, bool) {
	plain := *t
	plain.direct = nil
	return &plain, t.direct != nil
}

// Held returns the room that the joiner has taken for a record.
func (j *Joiner) Held() int { return cap(j.joined) }
