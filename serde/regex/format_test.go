package regex

import (
	"errors"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/serde"
)

func render(parts []part, values ...string) string {
	var out []byte
	for _, p := range parts {
		if p.isColumn() {
			out = p.valueFormat.append(out, []byte(values[p.column]))
		} else {
			out = append(out, p.literal...)
		}
	}
	return string(out)
}

func TestFormat(t *testing.T) {
	for format, want := range map[string]string{
		"%1$s||%2$s":      "abcd||é",
		"%2$s %s %s %1$s": "é abcd é abcd",
		"%-5s|%2$4s|":     "abcd |   é|",
		"%2s":             "abcd",
		"%.3s|%<-4.2s|":   "abc|ab  |",
		"%1$.0s|":         "|",
		"100%%%n%%s":      "100%\n%s",
		"%3$4s":           "  😀", // two UTF-16 code units
	} {
		parts, err := parseFormat(format, 3, 100)
		if got := render(parts, "abcd", "é", "😀"); err != nil || got != want {
			t.Errorf("%s: %q, %v; want %q", format, got, err, want)
		}
	}
}

func TestFormatMistakes(t *testing.T) {
	for format, problem := range map[string]string{
		"%1$d":                    `"%1$d" is not supported`,
		"%S":                      "is not supported",
		"%s 100%":                 "%% for a percent sign",
		"%5%":                     "is not supported",
		"%05s":                    "has a flag",
		"%-s":                     "has no width",
		"%<s":                     "there is none",
		"%0$s":                    "asks for column 0",
		"%3$s":                    "numbered 1 to 2",
		"%s%s%s":                  "asks for column 3",
		"%999999999999999999999s": "limits.record_bytes",
		"%s\xff":                  "UTF-8",
	} {
		_, err := spec{types: "string string", pattern: `(a)(b)`, format: format}.codec(t).NewEncoder()
		wantSetting(t, err, keyFormat, problem)
	}
}

func FuzzFormat(f *testing.F) {
	for _, seed := range []string{"%1$s %2$s", "%-5s%2$4.3s%<s", "%%%n", "%", "%1$", "%.s", "é%é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, format string) {
		parts, err := parseFormat(format, 2, 100)
		if _, ok := errors.AsType[*serde.SettingError](err); err != nil && !ok {
			t.Fatalf("not a SettingError: %v", err)
		}
		if got := render(parts, "a", "b"); len(got) > 100*len(format) {
			t.Fatalf("%q wrote %d bytes", format, len(got))
		}
		text := strings.ToValidUTF8(format, "?")
		parts, err = parseFormat(strings.ReplaceAll(text, "%", "%%"), 2, 100)
		if got := render(parts); err != nil || got != text {
			t.Fatalf("%q, escaped, wrote %q, %v", text, got, err)
		}
	})
}
