package scan

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// agree holds each word-at-a-time function equal to a plain loop, on a text
// whose spare capacity holds more of the same.
func agree(t *testing.T, room []byte, length int, old, replacement string) {
	t.Helper()
	text := room[:length:len(room)]
	prefix := func(ok func(byte) bool) (n int) {
		for n < len(text) && ok(text[n]) {
			n++
		}
		return n
	}
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	if got, want := Digits(text), prefix(isDigit); got != want {
		t.Fatalf("Digits(%q) = %d, want %d", text, got, want)
	}
	want := prefix(func(b byte) bool { return ' ' <= b && b < 0x80 && b != '"' && b != '\\' })
	if got, portable := Plain(text), plainByWord(text); got != want || portable != want {
		t.Fatalf("Plain(%q) = %d, and %d by words; want %d", text, got, portable, want)
	}
	if got, want := Index(text, 0, '|'), prefix(func(b byte) bool { return b != '|' }); got != want {
		t.Fatalf("Index(%q) = %d, want %d", text, got, want)
	}
	if got, want := LastIndex(text, '|'), bytes.LastIndexByte(text, '|'); got != want {
		t.Fatalf("LastIndex(%q) = %d, want %d", text, got, want)
	}
	if got := Append(Padded("x"), text); string(got) != "x"+string(text) {
		t.Fatalf("Append(x, %q) = %q", text, got)
	}
	if old != "" {
		replacer := NewReplacer(old, replacement)
		got, count := replacer.Append([]byte("x"), text, 1<<30)
		if want := bytes.ReplaceAll(text, []byte(old), []byte(replacement)); string(got) != "x"+string(want) || count != bytes.Count(text, []byte(old)) {
			t.Fatalf("replacing %q with %q in %q gave %q and %d", old, replacement, text, got, count)
		}
	}
}

func TestWordsAgreeWithBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		usual := []string{"0123456789", "ab !#[]~", "|a", "|"}[rng.IntN(4)]
		room := make([]byte, rng.IntN(110))
		for i := range room {
			if room[i] = usual[rng.IntN(len(usual))]; rng.IntN(16) == 0 {
				room[i] = byte(rng.Uint32())
			}
		}
		texts := []string{"", "|", "||", "|a|", "||||||||", "|||||||||", "0"}
		agree(t, room, rng.IntN(len(room)+1), texts[rng.IntN(len(texts))], texts[rng.IntN(len(texts))])
	}
}

func FuzzWordsAgreeWithBytes(f *testing.F) {
	f.Add([]byte("0123456789||plain \"text\" é||||"), uint(20), "||", "|")
	f.Fuzz(func(t *testing.T, room []byte, length uint, old, replacement string) {
		agree(t, room, int(length%uint(len(room)+1)), old, replacement)
	})
}
