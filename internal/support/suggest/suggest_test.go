package suggest

import "testing"

func TestClosest(t *testing.T) {
	choices := []string{"to", "from", "table", "tables", "properties"}
	for word, want := range map[string]string{
		"form": "from", "FROM": "from", "tabels": "tables", "tble": "table", "propertys": "properties", "too": "to",
		"": "", "x": "", "columns": "", "topic": "",
	} {
		if got, ok := Closest(word, choices); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
