package table

// WithoutDirectCodec returns the table as it would be if every record were rewritten, and whether it has a direct codec.
func (t *Table) WithoutDirectCodec() (*Table, bool) {
	plain := *t
	plain.direct = nil
	return &plain, t.direct != nil
}

// Held returns the room that the joiner has taken for a record.
func (j *Joiner) Held() int { return cap(j.joined) }
