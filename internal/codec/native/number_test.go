package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/streamserde/streamserde/internal/codec/scalar"
)

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	// Each text is tried with no capacity to spare, and with digits after its end.
	both := func(text []byte) [][]byte {
		return [][]byte{slices.Clip(text), append(text, "99999999"...)[:len(text)]}
	}
	for i := range 50_000 {
		n := []int64{math.MinInt64, math.MaxInt64, 0, int64(source.Uint64()) >> source.IntN(64)}[min(i, 3)]
		for _, text := range both(Widen(n).AppendText(nil, source.IntN(19))) {
			if got := Int(text); got != n {
				t.Fatalf("%s gave %d", text, got)
			}
		}
		value := []float64{math.Copysign(0, -1), math.Inf(-1), 1e21, float64(n) / math.Pow10(source.IntN(20))}[min(i, 3)]
		for bitSize, want := range map[int]float64{64: value, 32: float64(float32(value))} {
			for _, text := range both(scalar.AppendFloat(nil, want, bitSize)) {
				if got := Float(text, bitSize); math.Float64bits(got) != math.Float64bits(want) {
					t.Fatalf("%s in %d bits gave %s", text, bitSize, strconv.FormatFloat(got, 'g', -1, 64))
				}
			}
		}
	}
}
