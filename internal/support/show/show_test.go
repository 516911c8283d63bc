package show

import (
	"strings"
	"testing"
)

func TestTextIsMadeSafe(t *testing.T) {
	for got, want := range map[string]string{
		Quote([]byte("a\x01é\xff")):            `"a\x01é\xff"`,
		Quote([]byte(strings.Repeat("é", 61))): `"` + strings.Repeat("é", 60) + `"... (122 bytes)`,
		Line("a\x01\n\x1b[2J\x7f"):             "a^A^J^[[2J^?",
		Line("東\xff\u202e\u009b"):              `東\xff\u202e\u009b`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
