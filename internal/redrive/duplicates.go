package redrive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A digest is long enough that no two of a billion things share one.
type digest [12]byte

func (d digest) compare(other digest) int { return bytes.Compare(d[:], other[:]) }

// prefix will do where a rare mistake costs only needless work.
func (d digest) prefix() uint64 { return binary.LittleEndian.Uint64(d[:]) }

func digestOf(b []byte) digest {
	sum := sha256.Sum256(b)
	return digest(sum[:])
}

// identity is the same for the letters that were written of one record. The place alone
// would not do, as a source that is made again has other messages at the same offsets.
func (l deadLetter) identity() digest {
	b := make([]byte, 0, 128+len(l.Key)+len(l.Value))
	add := func(field []byte) { b = append(binary.AppendVarint(b, int64(len(field))), field...) }
	for _, n := range []int64{int64(l.source.Partition), l.source.Offset, int64(l.record), l.time.UnixMilli()} {
		b = binary.AppendVarint(b, n)
	}
	add([]byte(l.source.Topic))
	add(l.Key)
	add(l.Value)
	for _, h := range l.Headers[:l.first] {
		add([]byte(h.Key))
		add(h.Value)
	}
	return digestOf(b)
}

// mayBeDuplicate leaves out the letters that equal an earlier one with good reason. With no number,
// it may be another line of the same message. And a crash repeats nothing in a transaction,
// whereas a redrive writes its failing letters again in one.
func mayBeDuplicate(l deadLetter, record *kgo.Record) bool {
	return l.isNumbered && !record.Attrs.IsTransactional()
}

// markDuplicates rules on the suspects that have a copy before them in their partition. Whatever
// became of that copy stands for both: it was redriven, or it is still a letter.
func (r *redrive) markDuplicates(ctx context.Context, spans *backlog, possibleDuplicates [][]digest) error {
	for i, span := range spans.current {
		wanted := possibleDuplicates[i]
		possibleDuplicates[i] = nil // to free the memory
		if len(wanted) == 0 {
			continue
		}
		slices.SortFunc(wanted, digest.compare)
		seen := make([]bool, len(wanted))
		for record, err := range r.reader.Records(ctx, span) {
			if err != nil {
				return err
			}
			l, isLetter := parseDeadLetter(messageOf(record))
			if !isLetter || !l.isNumbered || l.header(pipelineHeader) != r.name {
				continue
			}
			if at, isWanted := slices.BinarySearchFunc(wanted, l.identity(), digest.compare); isWanted {
				if seen[at] && mayBeDuplicate(l, record) {
					r.decisions.set(l.Origin, duplicate)
				}
				seen[at] = true
			}
		}
	}
	return nil
}
