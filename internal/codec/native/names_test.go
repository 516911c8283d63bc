package native

import "testing"

func TestNamesPreferTheSameCase(t *testing.T) {
	names := NewNames([]string{"ID", "ab", "AB", "twice", "twice"})
	for _, c := range []struct {
		name      string
		at        int
		ambiguous bool
	}{{"id", 0, false}, {"ab", 1, false}, {"AB", 2, false}, {"Ab", -1, true}, {"twice", -1, true}, {"absent", -1, false}} {
		if at, ambiguous := names.Find(c.name); at != c.at || ambiguous != c.ambiguous {
			t.Errorf("%s: got %d, %t; want %d, %t", c.name, at, ambiguous, c.at, c.ambiguous)
		}
	}
}
