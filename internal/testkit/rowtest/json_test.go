package rowtest

import (
	"testing"

	"github.com/streamserde/streamserde/serde/serdetest"
)

func TestRowsAreComparedByValue(t *testing.T) {
	for _, c := range []struct {
		columns, a, b string
		same          bool
	}{
		{"a decimal(3,2), b string", `{"a":1.50,"b":"/"}`, `{"b":"\/","a":1.5}`, true},
		{"a timestamp", `{"a":"2024-01-02T03:04:05.120"}`, `{"a":"2024-01-02T03:04:05.12"}`, true},
		{"a timestamp", `{"a":"2024-01-02T03:04:05.120"}`, `{"a":"2024-01-02T03:04:05"}`, false},
		{"a bigint", `{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{"a int", `{"a":1}`, `{"a":"1"}`, false},
		{"a string", `{"a":null}`, `{"a":""}`, false},
		{"a string", `{"a":null}`, `{}`, false},
		{"a string", `{"a":"x"}`, `{"a":"y"}`, false},
		{"a string", `{}`, `x`, false},
	} {
		if got := SameJSON(serdetest.Columns(t, c.columns), []byte(c.a), []byte(c.b)); got != c.same {
			t.Errorf("%s and %s: the same is %v", c.a, c.b, got)
		}
	}
}
