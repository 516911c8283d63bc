package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// The specification's "RLE" is a hybrid: runs of one value, and groups of eight values
// packed into as few bits as they need.

// appendLevels appends levels of at most deepest, after their length, as a page of version 1 has them.
func appendLevels(dst []byte, levels []uint8, deepest uint8) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if countLevel(levels, levels[0]) == len(levels) { // which is usual, and quick to see
		dst = append(binary.AppendUvarint(dst, uint64(len(levels))<<1), levels[0])
	} else {
		dst = appendHybrid(dst, levels, bits.Len8(deepest))
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

func countLevel(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

func appendHybrid[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	shortestRun := max(8, 32/width) // that saves more than its header and the next cost
	packed := 0                     // where the values that are in no run begin
	for at := 0; at+8 <= len(values); {
		group := (*[8]T)(values[at:])
		v := group[0]
		if (group[1]^v)|(group[2]^v)|(group[3]^v)|(group[4]^v)|(group[5]^v)|(group[6]^v)|(group[7]^v) != 0 {
			at += 8
			continue
		}
		end := at + 8
		for end < len(values) && values[end] == v {
			end++
		}
		if end-at < shortestRun {
			at += (end - at) &^ 7
			continue
		}
		dst = appendGroups(dst, values[packed:at], width)
		dst = binary.AppendUvarint(dst, uint64(end-at)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v))[:len(dst)+(width+7)/8]
		packed, at = end, end
	}
	return appendGroups(dst, values[packed:], width)
}

func appendGroups[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	const longest = 63 * 8 // as parquet-java writes them, and some readers expect
	for len(values) > 0 {
		count := min(len(values), longest)
		groups := (count + 7) / 8
		end := len(dst) + 1 + groups*width
		dst = appendPacked(append(dst, byte(groups<<1|1)), values[:count], width)
		dst, values = append(dst, make([]byte, end-len(dst))...), values[count:]
	}
	return dst
}

// appendPacked packs from each byte's lowest bit up.
func appendPacked[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	var word uint64
	used := 0
	for _, v := range values {
		word |= uint64(v) << (used & 63)
		if used += width; used >= 32 {
			dst, word, used = binary.LittleEndian.AppendUint32(dst, uint32(word)), word>>32, used-32
		}
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(word))[:len(dst)+(used+7)/8]
}

var errPageEnds = errors.New("a page holds fewer values than it claims")

// bitsAt returns width bits, at most 64, that the caller knows to be in data.
func bitsAt(data []byte, bit int64, width int) uint64 {
	data = data[bit>>3:]
	shift := int(bit & 7)
	var word uint64
	if len(data) >= 8 {
		word = binary.LittleEndian.Uint64(data) >> shift
		if shift+width > 64 {
			word |= uint64(data[8]) << (64 - shift)
		}
	} else {
		for i, b := range data {
			word |= uint64(b) << (8 * i)
		}
		word >>= shift
	}
	return word & (1<<width - 1)
}

// A hybridReader reads values of at most 32 bits.
type hybridReader struct {
	data  []byte // after the current run
	width int

	left     int // in the current run
	value    uint32
	isPacked bool
	packed   []byte
	bit      int64
}

func (h *hybridReader) next() (uint32, error) {
	for h.left == 0 {
		if err := h.nextRun(); err != nil {
			return 0, err
		}
	}
	h.left--
	if h.isPacked {
		h.value = uint32(bitsAt(h.packed, h.bit, h.width))
		h.bit += int64(h.width)
	}
	return h.value, nil
}

func (h *hybridReader) nextRun() error {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header > math.MaxUint32 {
		return errPageEnds
	}
	data, count := h.data[n:], int64(header>>1)
	size := (h.width + 7) / 8
	if h.isPacked = header&1 == 1; h.isPacked {
		// Some writers leave off the padding of the last group.
		size = int(min(count*int64(h.width), int64(len(data))))
		count *= 8
		if h.width > 0 {
			count = int64(size) * 8 / int64(h.width)
		}
		h.packed, h.bit = data, 0
	} else {
		if size > len(data) {
			return errPageEnds
		}
		h.value = uint32(bitsAt(data, 0, 8*size))
	}
	h.data, h.left = data[size:], int(min(count, math.MaxInt32))
	return nil
}

// A levelReader reads one kind of a page's levels.
type levelReader struct {
	hybridReader
	deepest  uint8
	isLegacy bool // BIT_PACKED: no runs, and from each byte's highest bit down
}

func (l *levelReader) start(data []byte, isLegacy bool) {
	l.hybridReader, l.isLegacy = hybridReader{data: data, width: bits.Len8(l.deepest)}, isLegacy
}

// startFirstVersion takes the levels from the front of a page's body, and returns the rest.
func (l *levelReader) startFirstVersion(body []byte, how encoding, count int) ([]byte, error) {
	var size int64
	switch {
	case l.deepest == 0:
	case how == encodingBitPacked:
		size = (int64(count)*int64(bits.Len8(l.deepest)) + 7) / 8
	case how != encodingRLE:
		return nil, errors.New("a page's levels have an encoding that levels cannot have")
	case len(body) < 4:
		return nil, errPageEnds
	default:
		size, body = int64(binary.LittleEndian.Uint32(body)), body[4:]
	}
	if size > int64(len(body)) {
		return nil, errPageEnds
	}
	l.start(body[:size], how == encodingBitPacked)
	return body[size:], nil
}

// fill reads levels, which are no more than the page has left.
func (l *levelReader) fill(levels []uint8) error {
	for i := 0; i < len(levels) && l.deepest > 0; {
		level, err := l.nextLevel()
		if err != nil {
			return err
		} else if level > uint32(l.deepest) {
			return errors.New("a level is deeper than the schema allows")
		}
		end := i + 1
		if !l.isPacked {
			more := min(l.left, len(levels)-end)
			l.left, end = l.left-more, end+more
		}
		for ; i < end; i++ {
			levels[i] = uint8(level)
		}
	}
	return nil
}

func (l *levelReader) nextLevel() (level uint32, _ error) {
	if !l.isLegacy {
		return l.next()
	}
	for range l.width {
		level = level<<1 | uint32(l.data[l.bit>>3]>>(7-l.bit&7)&1)
		l.bit++
	}
	return level, nil
}
