package scan

// A Sealed holds the short cuts for one scalar type. It exports nothing, so a public
// type can embed it and show them to this module alone.
type Sealed struct {
	read    Shape
	written Class
}

// Seal takes the shape of the texts that are read as they are, and the class by which
// a stencil may copy a cell's text. Either may be zero.
func Seal(read Shape, written Class) Sealed { return Sealed{read, written} }

// A Scalar is a type that embeds a [Sealed].
type Scalar interface{ unseal() *Sealed }

func (s *Sealed) unseal() *Sealed { return s }

// ShapeOf returns the shape that was sealed.
func ShapeOf(s Scalar) Shape { return s.unseal().read }

// WrittenAs returns the class that was sealed.
func WrittenAs(s Scalar) Class { return s.unseal().written }
