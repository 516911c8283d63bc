package charset

import "testing"

func TestFileText(t *testing.T) {
	for contents, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"\uFEFF":                "",
		"\uFEFFé\r\n":           "é\r\n",
		"a\uFEFF":               "a\uFEFF",
		"\xe9t\xe9":             "\xe9t\xe9",
		"\uFEFF\xe9t\xe9":       "\xe9t\xe9",
		"\xff\xfe\xe9\x00t\x00": "ét",
		"\xfe\xff\x00\xe9\x00t": "ét",
		"\xff\xfea\x00b":        "a\uFFFD",
	} {
		if got := FileText([]byte(contents)); got != want {
			t.Errorf("FileText(%q) = %q, want %q", contents, got, want)
		}
	}
}

func TestTrimMarkTakesOneLeadingMark(t *testing.T) {
	for data, want := range map[string]string{"": "", "\xef\xbb": "\xef\xbb", "\uFEFF": "", "\uFEFF\uFEFFa": "\uFEFFa", "a\uFEFF": "a\uFEFF"} {
		if text, bytes := TrimMark(data), TrimMark([]byte(data)); text != want || string(bytes) != want {
			t.Errorf("TrimMark(%q) = %q and %q, want %q", data, text, bytes, want)
		}
	}
}
