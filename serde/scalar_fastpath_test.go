package serde

import (
	"testing"

	"github.com/streamserde/streamserde/internal/codec/scan"
)

func TestUsualTextTakesTheFastPath(t *testing.T) {
	for kind, text := range map[Kind]string{Int: "-12", Double: "0.25", String: "ann", Date: "2024-03-01", Timestamp: "2024-03-01 13:05:00.25"} {
		s, err := new(Table).Scalar("c", &Type{Kind: kind})
		if err != nil {
			t.Fatal(err)
		}
		s.typ.Kind = Boolean // the slow path now refuses the text
		if err := s.Read(new(Row), scan.Padded(text)); err != nil {
			t.Errorf("%s took the slow path: %v", text, err)
		}
	}
}
