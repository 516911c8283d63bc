package orc

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A byteReader decodes runs of bytes, or the bits that are packed in them.
type byteReader struct {
	in       *stream
	left     int // in the run
	repeats  bool
	value    byte
	bitsLeft int // in value
}

const shortestRun = 3

func (r *byteReader) byte() byte {
	if r.left == 0 {
		header := int(int8(r.in.byte()))
		r.left, r.repeats = -header, header >= 0
		if r.repeats {
			r.left, r.value = header+shortestRun, r.in.byte()
		}
	}
	r.left--
	if !r.repeats {
		r.value = r.in.byte()
	}
	return r.value
}

func (r *byteReader) bit() bool {
	if r.bitsLeft == 0 {
		r.byte()
		r.bitsLeft = 8
	}
	r.bitsLeft--
	return r.value>>r.bitsLeft&1 == 1
}

// The sub-encodings of version 2, as the top two bits of a run's header give them.
const (
	shortRepeatRun = iota
	directRun
	patchedRun
	deltaRun
)

const longestRun = 512

// widths are the sizes in bits that a header's five bits stand for.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// An intReader decodes runs of integers, of either version.
type intReader struct {
	in                 *stream
	isSigned, version2 bool
	run                []uint64 // in two's complement
	at                 int
	packed             []byte
}

func (r *intReader) open(in *stream, isSigned, version2 bool) {
	*r = intReader{in: in, isSigned: isSigned, version2: version2, run: r.run[:0], packed: r.packed}
}

func (r *intReader) next() uint64 {
	if r.at == len(r.run) {
		r.refill()
	}
	r.at++
	return r.run[r.at-1]
}

// refill leaves at least one value in the run.
func (r *intReader) refill() {
	r.run, r.at = r.run[:0], 0
	header := r.in.byte()
	switch {
	case !r.version2:
		r.readVersion1(int(int8(header)))
	case header>>6 == shortRepeatRun:
		r.appendSteps(r.value(r.in.bigEndian(int(header>>3)+1)), 0, int(header&7)+shortestRun)
	default:
		code, count := header>>1&31, (int(header&1)<<8|int(r.in.byte()))+1
		switch header >> 6 {
		case directRun:
			r.unpack(count, widths[code])
			for i, stored := range r.run {
				r.run[i] = r.value(stored)
			}
		case patchedRun:
			r.readPatched(count, widths[code])
		default:
			r.readDeltas(count, code)
		}
	}
	if r.in.from.err != nil {
		r.run = append(r.run[:0], 0)
	}
}

func (r *intReader) value(stored uint64) uint64 {
	if r.isSigned {
		return uint64(unzigzag(stored))
	}
	return stored
}

func (r *intReader) appendSteps(first uint64, step int64, count int) {
	for range count {
		r.run = append(r.run, first)
		first += uint64(step)
	}
}

func (r *intReader) readVersion1(header int) {
	if header >= 0 {
		step := int64(int8(r.in.byte()))
		r.appendSteps(r.value(r.in.varint()), step, header+shortestRun)
	}
	for range -header {
		r.run = append(r.run, r.value(r.in.varint()))
	}
}

func (r *intReader) readDeltas(count int, widthCode byte) {
	first, step := r.value(r.in.varint()), unzigzag(r.in.varint())
	if widthCode == 0 {
		r.appendSteps(first, step, count)
		return
	}
	if count < 2 {
		r.in.from.fail(errors.New("a run of deltas has only one value"))
		return
	}
	r.appendSteps(first, step, 2)
	r.unpack(count-2, widths[widthCode])
	for i := 2; i < len(r.run); i++ {
		if step < 0 {
			r.run[i] = -r.run[i]
		}
		r.run[i] += r.run[i-1]
	}
}

// readPatched reads values above a base, of which a few have their high bits in a list of patches.
func (r *intReader) readPatched(count, width int) {
	third, fourth := r.in.byte(), r.in.byte()
	baseSize, patchWidth := int(third>>5)+1, widths[third&31]
	gapWidth, patches := int(fourth>>5)+1, int(fourth&31)
	base := r.in.bigEndian(baseSize)
	if sign := uint64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	entryCode, _ := slices.BinarySearch(widths[:], gapWidth+patchWidth)
	if entryCode == len(widths) {
		r.in.from.fail(errors.New("a patch has more than 64 bits"))
		return
	}
	r.unpack(count, width)
	r.unpack(patches, widths[entryCode])
	if r.in.from.err != nil {
		return
	}
	var at uint64
	for _, entry := range r.run[count:] {
		if at += entry >> patchWidth; at >= uint64(count) {
			r.in.from.fail(errors.New("a patch lies outside its run"))
			return
		}
		r.run[at] |= entry & (1<<patchWidth - 1) << width
	}
	r.run = r.run[:count]
	for i := range r.run {
		r.run[i] += base
	}
}

// unpack adds values that are packed with the high bit first. Only widths of whole
// bytes are above 32, so each value lies within eight bytes.
func (r *intReader) unpack(count, width int) {
	r.packed = r.in.appendNext(r.packed[:0], uint64(count*width+7)/8)
	if r.in.from.err != nil {
		return
	}
	r.packed = binary.BigEndian.AppendUint64(r.packed, 0)
	for bit := 0; bit < count*width; bit += width {
		r.run = append(r.run, binary.BigEndian.Uint64(r.packed[bit>>3:])<<(bit&7)>>(64-width))
	}
}
