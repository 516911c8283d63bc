package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// appendByteRuns encodes bytes.
func appendByteRuns(dst, values []byte) []byte {
	const maxLiterals, maxRepeats = 128, 130
	for len(values) > 0 {
		n := 1
		for n < min(len(values), maxRepeats) && values[n] == values[0] {
			n++
		}
		if n >= shortestRun {
			dst = append(dst, byte(n-shortestRun), values[0])
		} else {
			for n < min(len(values), maxLiterals) && (n+2 >= len(values) || values[n] != values[n+1] || values[n] != values[n+2]) {
				n++
			}
			dst = append(append(dst, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return dst
}

// appendIntRuns encodes up to [longestRun] integers in version 2. It writes no patched
// runs: a codec takes out the zeros that they would save.
func appendIntRuns(dst []byte, values []int64, isSigned bool) []byte {
	const worthwhile = 12 // a shorter run is not worth two more headers
	done := 0
	for start := 0; start+worthwhile <= len(values); {
		step, end := values[start+1]-values[start], start+2
		for end < len(values) && values[end]-values[end-1] == step {
			end++
		}
		if end-start < worthwhile {
			start = end - 1
			continue
		}
		dst = appendRun(appendRun(dst, values[done:start], isSigned), values[start:end], isSigned)
		start, done = end, end
	}
	return appendRun(dst, values[done:], isSigned)
}

func stored(n int64, isSigned bool) uint64 {
	if isSigned {
		return zigzag(n)
	}
	return uint64(n)
}

// appendRun encodes values as one run, of the kind that suits them.
func appendRun(dst []byte, values []int64, isSigned bool) []byte {
	count := len(values)
	if count == 0 {
		return dst
	}
	var room [longestRun]uint64
	numbers := room[:count]
	var all uint64
	for i, n := range values {
		numbers[i] = stored(n, isSigned)
		all |= numbers[i]
	}
	width := alignedWidth(all)
	step, stepWidth, isMonotonic := stepsOf(values)
	switch {
	case !isMonotonic || stepWidth >= width:
		return appendPacked(appendRunHeader(dst, directRun, width, count), numbers, width)
	case step == 0 && count <= 10:
		size := (width + 7) / 8
		return appendPacked(append(dst, byte((size-1)<<3|(count-shortestRun))), numbers[:1], 8*size)
	}
	dst = binary.AppendUvarint(appendRunHeader(dst, deltaRun, stepWidth, count), numbers[0])
	dst = binary.AppendVarint(dst, step)
	if stepWidth == 0 {
		return dst
	}
	for i := 2; i < count; i++ {
		numbers[i] = uint64(max(values[i], values[i-1]) - min(values[i], values[i-1]))
	}
	return appendPacked(dst, numbers[2:], stepWidth)
}

// stepsOf reports whether values can be a run of deltas. If so, it returns the first
// step and the width of the others, which is 0 if all are the same.
func stepsOf(values []int64) (first int64, width int, isMonotonic bool) {
	if len(values) < shortestRun {
		return 0, 0, false
	}
	first = values[1] - values[0]
	var all uint64
	isEven := true
	for i, n := range values[1:] {
		step := n - values[i]
		isEven = isEven && step == first
		if first < 0 && n > values[i] || first >= 0 && n < values[i] || first == 0 && !isEven {
			return 0, 0, false
		}
		if first < 0 {
			step = -step
		}
		all |= uint64(step)
	}
	if isEven {
		return first, 0, int64(all) >= 0
	}
	return first, max(2, alignedWidth(all)), int64(all) >= 0 // the code for one bit means none here
}

// alignedWidth returns the bits that n needs, rounded up so that no value straddles a
// byte in part. Such values compress better.
func alignedWidth(n uint64) int {
	width := bits.Len64(n)
	if width > 4 {
		return (width + 7) &^ 7
	}
	return [...]int{1, 1, 2, 4, 4}[width]
}

func appendRunHeader(dst []byte, kind, width, count int) []byte {
	code, _ := slices.BinarySearch(widths[:], width)
	return binary.BigEndian.AppendUint16(dst, uint16(kind<<14|code<<9|(count-1)))
}

// appendPacked takes a width from [alignedWidth].
func appendPacked(dst []byte, numbers []uint64, width int) []byte {
	if width >= 8 {
		for _, n := range numbers {
			dst = binary.BigEndian.AppendUint64(dst, n<<(64-width))[:len(dst)+width/8]
		}
		return dst
	}
	free := 0
	for _, n := range numbers {
		if free == 0 {
			dst, free = append(dst, 0), 8
		}
		free -= width
		dst[len(dst)-1] |= byte(n << free)
	}
	return dst
}
