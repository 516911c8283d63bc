package scan

// A Sealed holds the fast paths for one scalar type. It exports nothing, so a public
// type can embed it and show them to this module alone.
type Sealed struct {
	read    ReadOp
	written Class
}

// Seal takes the op that reads canonical text, and the class by which
// a [TextWriteOp] may copy a cell's text. Either may be zero.
func Seal(read ReadOp, written Class) Sealed { return Sealed{read, written} }

// A Scalar is a type that embeds a [Sealed].
type Scalar interface{ unseal() *Sealed }

func (s *Sealed) unseal() *Sealed { return s }

// ReadOpOf returns the op that was sealed.
func ReadOpOf(s Scalar) ReadOp { return s.unseal().read }

// WrittenAs returns the class that was sealed.
func WrittenAs(s Scalar) Class { return s.unseal().written }
