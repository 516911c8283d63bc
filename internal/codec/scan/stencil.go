package scan

import (
	"slices"
	"unsafe"
)

// A Stencil is how to write a scalar or a null, with what stands around it. The zero
// stencil writes none. A nested value takes several, as it takes several shapes.
type Stencil struct {
	opening       [Chunk]byte
	null, closing uint64
	stops         stops

	// These are in bytes: the way from a head to its tail, and that from a tail back
	// to its first item.
	skip, loop uint32

	action                                   action
	openingLength, nullLength, closingLength uint8 // a null needs a length
	quotes                                   uint8 // 1 if the text stands between them, or the contents between brackets
	bracket                                  byte
	surplus                                  uint8 // the length of the closing that a tail takes off its last item
	depth                                    uint8 // of a head's value
	endsMember                               bool
}

const (
	stencilSize = int(unsafe.Sizeof(Stencil{}))

	// Where each open value ends is kept in one word.
	endBits   = 16
	mostDepth = 64 / endBits
)

// An action is what a stencil does beyond copying the text.
type action uint8

const (
	copyText    action = iota + 1
	copyEscaped        // puts a backslash before a quote or a backslash, and refuses a control character
	copyWithout        // refuses an empty text, and one that holds a stop or a control character
	copyWithT          // puts a T between a timestamp's date and time
	copyFinite         // refuses NaN and the infinities
	copyAsJava         // refuses a float that Java would print in another way
	// writeHead refuses a value whose text could be that of another: one that holds
	// only a null or an empty value, and an empty one if there is no marker.
	writeHead
	writeTail
)

// JSONStencil returns the stencil for a JSON value. If quoted is set, a number is a string too.
func JSONStencil(opening string, class Class, quoted bool, closing string) Stencil {
	s := Stencil{action: copyText}
	switch class {
	case 0:
		return Stencil{}
	case Text:
		s.action = copyEscaped
	case Timestamp:
		s.action = copyWithT
	case Float:
		s.action = copyFinite
	default:
	}
	if quoted {
		s.quotes = 1
	}
	return s.between(opening, "null", closing)
}

// FieldStencil returns the stencil for a field of delimited text.
func FieldStencil(class Class, b Bounds, closing string) Stencil {
	s := Stencil{action: copyText}
	var usable bool
	switch s.stops, usable = b.stopsFor(class); {
	case !usable:
		return Stencil{}
	case class == Text:
		s.action = copyWithout
	case class == Float:
		s.action = copyAsJava
	}
	return s.between("", b.simpleMarker(), closing)
}

func (s Stencil) between(opening, null, closing string) Stencil {
	if len(opening) > Chunk || len(closing) > 8 {
		return Stencil{}
	}
	s.openingLength, s.closing, s.closingLength = uint8(copy(s.opening[:], opening)), word(closing), uint8(len(closing))
	s.null, s.nullLength, s.endsMember = word(null), uint8(len(null)), true
	return s
}

// NestedFieldStencils is [NestedField] for writing. Each item closes with the separator.
func NestedFieldStencils(kind Nesting, b Bounds, separator string, contents []Stencil, closing string) []Stencil {
	if !b.CanHold(separator) {
		return nil
	}
	first := Stencil{action: writeHead}.between("", b.simpleMarker(), "")
	return nestStencils(kind, first, contents, Stencil{action: writeTail}.between("", "", closing))
}

// NestedJSONStencils is [NestedJSON] for writing. Each item closes with a comma, and
// a struct's first member opens with its brace.
func NestedJSONStencils(kind Nesting, opening string, contents []Stencil, closing string) []Stencil {
	first := Stencil{action: writeHead, bracket: kind.brackets()[0]}.between(opening, "null", "")
	if kind != Struct {
		first.quotes = 1
	}
	return nestStencils(kind, first, contents, Stencil{action: writeTail, bracket: kind.brackets()[1], quotes: 1}.between("", "", closing))
}

func nestStencils(kind Nesting, first Stencil, contents []Stencil, last Stencil) []Stencil {
	first.skip = uint32((len(contents) + 1) * stencilSize)
	first.depth = 1 + slices.MaxFunc(contents, func(a, b Stencil) int { return int(a.depth) - int(b.depth) }).depth
	if kind != Struct {
		last.loop, last.surplus = uint32(len(contents)*stencilSize), contents[len(contents)-1].closingLength
	}
	stencils := slices.Concat([]Stencil{first}, contents, []Stencil{last})
	if first.depth > mostDepth || slices.ContainsFunc(stencils, func(s Stencil) bool { return s.action == 0 }) {
		return nil
	}
	for i := range len(contents) + 1 {
		stencils[i].endsMember = false
	}
	return stencils
}
