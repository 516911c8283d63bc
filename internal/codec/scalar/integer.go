package scalar

// An IntRange is the range of an integer type, as digits: numbers of one length
// compare as their text does.
type IntRange struct {
	Max    string
	NegMin string // the least value, without its sign
}

// The ranges of Hive's integers.
var (
	Int8  = IntRange{"127", "128"}
	Int16 = IntRange{"32767", "32768"}
	Int32 = IntRange{"2147483647", "2147483648"}
	Int64 = IntRange{"9223372036854775807", "9223372036854775808"}
)

// holds reports whether a canonical integer is within r.
func (r *IntRange) holds(text []byte) bool {
	limit := r.Max
	if text[0] == '-' {
		text, limit = text[1:], r.NegMin
	}
	return len(text) < len(limit) || len(text) == len(limit) && string(text) <= limit
}

// AppendInt appends n as an integer within r.
func (n *Number) AppendInt(dst []byte, r *IntRange) ([]byte, error) {
	grown, err := n.AppendDecimal(dst, len(r.Max), 0)
	if err == nil && !r.holds(grown[len(dst):]) {
		return dst, ErrRange
	}
	return grown, err
}
