package thriftidl

import (
	"encoding/hex"
	"slices"

	"github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// hyphens are the places of the hyphens in a UUID's text.
var hyphens = [...]int{8, 13, 18, 23}

// AppendUUID appends a UUID's usual text, in lower case.
func AppendUUID(dst []byte, id [thriftwire.UUIDSize]byte) []byte {
	start := len(dst)
	dst = hex.AppendEncode(dst, id[:])
	for _, at := range hyphens {
		dst = slices.Insert(dst, start+at, '-')
	}
	return dst
}

// ParseUUID reads that text in any letter case.
func ParseUUID(text []byte) (id [thriftwire.UUIDSize]byte, ok bool) {
	if len(text) != 2*len(id)+len(hyphens) {
		return id, false
	}
	digits := make([]byte, 0, 2*thriftwire.UUIDSize)
	for i, at := range hyphens {
		if text[at] != '-' {
			return id, false
		}
		digits = append(digits, text[len(digits)+i:at]...)
	}
	_, err := hex.Decode(id[:], append(digits, text[len(digits)+len(hyphens):]...))
	return id, err == nil
}
