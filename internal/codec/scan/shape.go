package scan

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// A Class is a family of values with one canonical form.
type Class uint8

// The classes. Nothing has the zero one, so such a value is always left to the
// complete routine.
const (
	Text      Class = iota + 1 // valid UTF-8 with no control character, and no character of four bytes
	Exact                      // an integer or a decimal
	Float                      // of so few digits that, less its last zeros, it is the shortest text for its value
	Boolean                    // true or false
	Date                       // any but February 29, for which the year matters
	Timestamp                  // on such a date, less the last zeros of its fraction
	head                       // begins a nested value
	tail                       // ends one, and makes no cell
)

// Slack is the spare capacity that lets a text be read in chunks up to its end.
const Slack = Chunk

const (
	mostWholeDigits    = 19
	mostFractionDigits = 15
	noCloser           = 0x100
	shapeSize          = int(unsafe.Sizeof(Shape{}))
)

// A Shape describes a field: a value that is certainly canonical and within its
// type, and what stands around it. It need not describe every such value. The zero
// shape describes none.
//
// A nested value takes several: a head, those of a struct's members or of one of a
// collection's items, and a tail.
type Shape struct {
	after              [Chunk]byte // for a head, the value's opening
	nullWord, nullMask uint64
	most               uint32 // bytes of a text, whole digits of an exact number, or digits of a float
	afterMask          uint32 // a bit for each byte of after
	stops              stops  // end a text; for a head, the first stands between its items

	// These are in bytes: the way from a head to its tail, and that from the end of an
	// item back to its start, which is taken if after follows. If not, the tail is next.
	skip, loop uint32
	// closer shows a head that there are no items, and is what a tail begins with.
	closer uint16

	class                   Class
	fraction                uint8 // the length of an exact number's, with its point
	quotes                  uint8 // 1 if the value stands between them
	between                 byte  // a timestamp's date and time
	nullLength, afterLength uint8
	isMap                   bool
	endsMember              bool // it is no part of a nested value but the outermost tail
}

// NewShape returns the shape of a value that stands alone. Most bounds a text's
// bytes, an exact number's whole digits or a float's digits.
func NewShape(class Class, most, scale int) Shape {
	if class == Exact {
		most = min(most, mostWholeDigits)
	}
	return Shape{
		class: class, most: uint32(most), fraction: uint8(scale + min(scale, 1)),
		between: ' ', nullWord: 1, closer: noCloser, endsMember: true,
	}
}

// Class returns the class of the values.
func (s *Shape) Class() Class { return s.class }

// Field returns s for a field of delimited text that after follows. It returns the zero
// shape where a value could be mistaken for the marker or for a separator.
func (s Shape) Field(b Bounds, after string) Shape {
	var usable bool
	splitsCharacters := slices.ContainsFunc(b.Separators, func(separator string) bool { return !utf8.RuneStart(separator[0]) })
	if !b.hasSimpleMarker() && Value(Padded(b.Marker), &s) != nil || s.class == Text && splitsCharacters {
		return Shape{}
	}
	if s.stops, usable = b.stopsFor(s.class); !usable {
		return Shape{}
	}
	return s.orNull(b.simpleMarker()).followedBy(after)
}

// InJSON returns s for a JSON value. A timestamp's T is then overwritten with a
// space, in the text itself.
func (s Shape) InJSON(quoted bool, after string) Shape {
	if s.between, s.stops = 'T', (stops{'"', '\\'}); quoted {
		s.quotes = 1
	}
	return s.orNull("null").followedBy(after)
}

// Key returns s for a value that cannot be null.
func (s Shape) Key() Shape {
	s.nullLength = 0 // the marker still matches, but takes no text, so after is missed and the pass stops
	return s
}

func (s Shape) followedBy(after string) Shape {
	if len(after) > len(s.after) {
		return Shape{}
	}
	s.afterLength, s.afterMask = uint8(copy(s.after[:], after)), 1<<len(after)-1
	return s
}

func (s Shape) orNull(marker string) Shape {
	if marker != "" {
		s.nullWord, s.nullMask, s.nullLength = word(marker), 1<<(8*len(marker))-1, uint8(len(marker))
	}
	return s
}

// NestedField returns the shapes for a nested value of delimited text, within b. Its
// contents have the separator between them. It returns nil if any is not usable.
func NestedField(kind Nesting, b Bounds, separator string, contents []Shape, after string) []Shape {
	if !b.CanHold(separator) {
		return nil
	}
	first := NewShape(head, 0, 0).orNull(b.simpleMarker())
	if first.stops[0] = separator[0]; kind != Struct && b.Marker != "" {
		first.closer = uint16(b.Separators[0][0])
	}
	return nest(kind, first, contents, NewShape(tail, 0, 0).followedBy(after))
}

// NestedJSON is NestedField for JSON. A struct opens with its brace and first key, and
// its closing brace is after its last member.
func NestedJSON(kind Nesting, opening string, contents []Shape, after string) []Shape {
	if kind != Struct {
		opening = kind.brackets()[:1]
	}
	first, last := NewShape(head, 0, 0).orNull("null").followedBy(opening), NewShape(tail, 0, 0).followedBy(after)
	if kind != Struct {
		first.closer = uint16(kind.brackets()[1])
		last.closer = first.closer
	}
	return nest(kind, first, contents, last)
}

func nest(kind Nesting, first Shape, contents []Shape, last Shape) []Shape {
	first.skip, first.isMap = uint32((len(contents)+1)*shapeSize), kind == Map
	shapes := slices.Concat([]Shape{first}, contents, []Shape{last})
	if len(shapes) > mostSteps || slices.ContainsFunc(shapes, func(s Shape) bool { return s.class == 0 }) {
		return nil
	}
	if kind != Struct {
		shapes[len(contents)].loop = uint32(len(contents) * shapeSize)
	}
	for i := range len(contents) + 1 {
		shapes[i].endsMember = false
	}
	return shapes
}

// word returns up to eight bytes as one little-endian word.
func word(text string) uint64 {
	var bytes [8]byte
	copy(bytes[:], text)
	return binary.LittleEndian.Uint64(bytes[:])
}
