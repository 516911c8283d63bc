package thriftidl

import (
	"encoding/hex"

	"github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// uuidGroups are the bytes between a UUID's hyphens.
var uuidGroups = [...]int{4, 2, 2, 2, 6}

// AppendUUID appends a UUID's usual text, in lower case.
func AppendUUID(dst []byte, id [thriftwire.UUIDSize]byte) []byte {
	rest := id[:]
	for _, size := range uuidGroups {
		dst, rest = append(hex.AppendEncode(dst, rest[:size]), '-'), rest[size:]
	}
	return dst[:len(dst)-1]
}

// ParseUUID reads that text in any letter case.
func ParseUUID(text []byte) (id [thriftwire.UUIDSize]byte, ok bool) {
	if len(text) != 2*len(id)+len(uuidGroups)-1 {
		return id, false
	}
	rest := id[:]
	for i, size := range uuidGroups {
		if i > 0 {
			if text[0] != '-' {
				return id, false
			}
			text = text[1:]
		}
		if _, err := hex.Decode(rest, text[:2*size]); err != nil {
			return id, false
		}
		rest, text = rest[size:], text[2*size:]
	}
	return id, true
}
