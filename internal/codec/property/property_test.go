package property

import (
	"fmt"
	"testing"
)

func TestReader(t *testing.T) {
	for _, c := range []struct {
		values         map[string]string
		want, mistakes string
	}{
		{nil, "a true 5", "<nil>"},
		{map[string]string{"word": "C", "flag": "False", "int": " 9 "}, "c false 9", "<nil>"},
		{map[string]string{"int": "1"}, "a true 1", "<nil>"},
		{map[string]string{"int": "0"}, "a true 5", `int: expected a whole number from 1 to 9, found "0"`},
		{map[string]string{"word": "", "flag": "no", "int": "10"}, "a true 5", `word: expected a, b or c, found ""
flag: expected true or false, found "no"
int: expected a whole number from 1 to 9, found "10"`},
	} {
		r := NewReader(c.values)
		got := fmt.Sprintf("%s %t %d", r.Word("word", "a", "b", "c"), r.Flag("flag", true), r.Int("int", 5, 1, 9))
		if got != c.want || fmt.Sprint(r.Err()) != c.mistakes {
			t.Errorf("%v: got %s and the mistakes\n%v\nwant %s and\n%s", c.values, got, r.Err(), c.want, c.mistakes)
		}
	}
}
