package scalar

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// AppendJava17Float is [AppendJavaFloat] with the digits that Java chose up to
// version 18. They read back, but are not always the fewest or the nearest:
// 2e23 is 1.9999999999999998E23.
func AppendJava17Float(dst, canonical []byte, bitSize int) []byte {
	value, err := ParseFloat(canonical, bitSize)
	if err != nil || value == 0 || !IsFinite(canonical) {
		return AppendJavaFloat(dst, canonical)
	}
	f := split(math.Abs(value), bitSize)
	var room [24]byte
	n := Number{negative: value < 0}
	if f.low >= 0 && f.high <= 62 {
		n.whole, n.point = f.integerDigits(room[:0])
	} else {
		n.whole, n.point = f.fractionDigits(room[:0])
	}
	for n.whole[len(n.whole)-1] == '0' {
		n.whole = n.whole[:len(n.whole)-1]
	}
	return n.appendJava(dst)
}

// A binaryFloat is odd times two to the power of low.
type binaryFloat struct {
	odd       uint64
	low, high int // the powers of two of its last and first set bits
	precision int // the bits that its type has at this size
}

func split(value float64, bitSize int) binaryFloat {
	fraction, exponent := math.Frexp(value)
	mantissa := uint64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(mantissa)
	f := binaryFloat{odd: mantissa >> zeros, low: exponent - 53 + zeros, high: exponent - 1, precision: min(53, exponent+1074)}
	if bitSize == 32 {
		f.precision = min(24, exponent+149)
	}
	return f
}

// integerDigits rounds off only the digits that lie well below the precision.
func (f binaryFloat) integerDigits(room []byte) (digits []byte, point int) {
	unit := uint64(1)
	for spare := uint64(1) << max(f.high-f.precision-1, 0); unit*10 <= spare; unit *= 10 {
		point++
	}
	digits = strconv.AppendUint(room, (f.odd<<f.low+unit/2)/unit, 10)
	return digits, point + len(digits)
}

// fractionDigits is Steele and White's method: divide out one digit at a time,
// until what remains is within a margin of half the gap between floats.
func (f binaryFloat) fractionDigits(room []byte) (digits []byte, point int) {
	length := f.high - f.low + 1
	leading := math.Ldexp(float64(f.odd), 1-length)
	// Java's estimate of the decimal exponent, which may be one too high. The
	// conversions keep the products from being fused with the sums.
	exponent := int(math.Floor(float64((leading-1.5)*0.289529654) + 0.176091259 + float64(float64(f.high)*0.301029995663981)))

	fives, divisorFives := max(-exponent, 0), max(exponent, 0)
	restTwos, marginTwos := f.low+fives, f.high-f.precision+fives
	if length == 1 {
		marginTwos-- // the gap below a power of two is half as wide
	}
	common := min(restTwos, marginTwos, divisorFives)
	restTwos, marginTwos = restTwos-common, marginTwos-common
	divisorTwos := divisorFives - common

	var d division
	if width := max(length+restTwos+bitsOfFives(fives), divisorTwos+1+bitsOfFives(divisorFives+1)); width < 64 {
		d.rest, d.margin = int64(f.odd)*powerOfFive(fives)<<restTwos, powerOfFive(fives)<<marginTwos
		d.divisor, d.narrow = powerOfFive(divisorFives)<<divisorTwos, width < 32
	} else {
		d.big = bigDivisions.Get().(*bigDivision)
		defer bigDivisions.Put(d.big)
		d.big.set(&d.big.rest, f.odd, fives, restTwos)
		d.big.set(&d.big.margin, 1, fives, marginTwos)
		d.big.set(&d.big.divisor, 1, divisorFives, divisorTwos)
	}

	digits = room
	digit, down, up := d.next()
	if digit == '0' && !up {
		exponent--
	} else {
		digits = append(digits, digit)
	}
	if exponent < -3 || exponent >= 8 {
		down, up = false, false // the form with an E has at least two digits
	}
	for !down && !up {
		digit, down, up = d.next()
		digits = append(digits, digit)
	}
	if half := d.compareHalf(); up && (!down || half > 0 || half == 0 && digit&1 == 1) {
		for len(digits) > 0 && digits[len(digits)-1] == '9' {
			digits = digits[:len(digits)-1]
		}
		if len(digits) == 0 {
			return append(digits, '1'), exponent + 2
		}
		digits[len(digits)-1]++
	}
	return digits, exponent + 1
}

func powerOfFive(n int) int64 {
	power := int64(1)
	for range n {
		power *= 5
	}
	return power
}

func bitsOfFives(n int) int { return int(math.Ceil(float64(n)*math.Ln10/math.Ln2)) - n }

// A division yields decimal digits. Java does it in 32 bits, 64 bits or big
// numbers, whichever will hold the start, and its overflows shape the result.
type division struct {
	rest, divisor, margin int64
	narrow                bool
	big                   *bigDivision
}

func (d *division) wrap(n int64) int64 {
	if d.narrow {
		return int64(int32(n))
	}
	return n
}

// next returns a digit, and whether it may be the last, as it is or rounded up.
func (d *division) next() (digit byte, down, up bool) {
	if b := d.big; b != nil {
		for digit = '0'; b.rest.Cmp(&b.divisor) >= 0; digit++ {
			b.rest.Sub(&b.rest, &b.divisor)
		}
		down, up = b.rest.Cmp(&b.margin) < 0, b.sum.Add(&b.rest, &b.margin).Cmp(&b.divisor) >= 0
		b.rest.Mul(&b.rest, ten)
		b.margin.Mul(&b.margin, ten)
		return digit, down, up
	}
	digit = '0' + byte(d.rest/d.divisor)
	d.rest, d.margin = d.rest%d.divisor*10, d.wrap(d.margin*10)
	overflow := d.margin <= 0
	return digit, overflow || d.rest < d.margin, overflow || d.wrap(d.rest+d.margin) > d.divisor*10
}

// compareHalf has the sign of what remains, less half a unit of the last digit.
func (d *division) compareHalf() int64 {
	if b := d.big; b != nil {
		return int64(b.rest.Cmp(b.sum.Mul(&b.divisor, five)))
	}
	return d.wrap(d.rest*2 - d.divisor*10)
}

type bigDivision struct{ rest, divisor, margin, sum big.Int }

var (
	bigDivisions = sync.Pool{New: func() any { return new(bigDivision) }}
	five, ten    = big.NewInt(5), big.NewInt(10)
)

func (b *bigDivision) set(n *big.Int, odd uint64, fives, twos int) {
	const maxPerWord = 27
	for n.SetUint64(odd); fives > 0; fives -= maxPerWord {
		n.Mul(n, b.sum.SetInt64(powerOfFive(min(fives, maxPerWord))))
	}
	n.Lsh(n, uint(twos))
}
