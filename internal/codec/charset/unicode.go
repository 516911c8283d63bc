package charset

import (
	"bytes"
	"encoding/binary"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/transform"
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// utf16Text converts without x/text, which cannot tell an invalid unit from U+FFFD.
type utf16Text struct{ order byteOrder }

var markedLittleEndian = Charset{Name: "UTF-16", Unit: 2, converter: utf16Text{binary.LittleEndian}}

func (u utf16Text) Decode(dst, text []byte) (_ []byte, invalid int) {
	invalid = -1
	for i := 0; i < len(text); i += 2 {
		start, r, valid := i, utf8.RuneError, i+2 <= len(text)
		if valid {
			r = rune(u.order.Uint16(text[i:]))
		}
		if utf16.IsSurrogate(r) {
			var low rune
			if r < 0xdc00 { // as in Java, a first half takes what follows with it
				if i += 2; i+2 <= len(text) {
					low = rune(u.order.Uint16(text[i:]))
				}
			}
			r = utf16.DecodeRune(r, low)
			valid = r != utf8.RuneError
		}
		if !valid && invalid < 0 {
			invalid = start
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, invalid
}

func (u utf16Text) Encode(dst, text []byte) (_ []byte, unmappable rune) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		first, second := utf16.EncodeRune(r)
		if r > 0xffff {
			dst, r = u.order.AppendUint16(dst, uint16(first)), second
		}
		dst, text = u.order.AppendUint16(dst, uint16(r)), text[size:]
	}
	return dst, -1
}

func (utf16Text) Size(r rune) int { return 2 * utf16.RuneLen(r) }

// gb18030 wraps x/text's GB18030 and refuses private-use characters, which x/text gets wrong.
type gb18030 struct{}

func (g gb18030) Decode(dst, text []byte) (_ []byte, invalid int) {
	start := len(dst)
	dst, _, _ = transform.Append(simplifiedchinese.GB18030.NewDecoder(), dst, text) // it replaces, and never fails
	before, _, replaced := bytes.Cut(dst[start:], []byte(string(utf8.RuneError)))
	if replaced {
		// U+FFFD was in the text if that converts back to the same bytes.
		if again, _ := g.Encode(nil, dst[start:]); !bytes.Equal(again, text) {
			valid, _ := g.Encode(nil, before)
			return dst, min(len(valid), len(text)-1)
		}
	}
	return dst, -1
}

func (gb18030) Encode(dst, text []byte) (_ []byte, unmappable rune) {
	unmappable = -1
	text = bytes.Map(func(r rune) rune {
		if r < privateUse || r > 0xf8ff {
			return r
		}
		if unmappable < 0 {
			unmappable = r
		}
		return '?'
	}, text)
	dst, _, _ = transform.Append(simplifiedchinese.GB18030.NewEncoder(), dst, text)
	return dst, unmappable
}

func (gb18030) Size(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 1
	case r > 0xffff:
		return 4
	default:
		return int(gb18030Sizes()[r])
	}
}

// gb18030Sizes is computed once, because encoding a character allocates.
var gb18030Sizes = sync.OnceValue(func() (sizes *[1 << 16]uint8) {
	sizes = new([1 << 16]uint8)
	for r := range sizes {
		encoded, _ := gb18030{}.Encode(nil, utf8.AppendRune(nil, rune(r)))
		sizes[r] = uint8(len(encoded))
	}
	return sizes
})
