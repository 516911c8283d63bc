package seqfile

import "crypto/rand"

// AppendTextHeader begins an uncompressed file of Text values, whose records need no writer. It will
// have no sync marks, so Hadoop reads it in one task.
func AppendTextHeader(dst []byte) []byte {
	var sync [syncSize]byte
	_, _ = rand.Read(sync[:]) // it never fails
	return appendHeader(dst, textClass, None, sync)
}

// AppendTextRecord appends one of that file's records.
func AppendTextRecord(dst, value []byte) []byte {
	var room [5]byte
	return appendRecord(dst, appendLength(room[:0], len(value)), value)
}
