package peek

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A Source says how to make rows of messages.
type Source struct {
	// Viewer reads them through a table. With none they are JSON rows already.
	Viewer *Viewer
	// Keys, if set, are those of the table's JSON rows. When the first message is an
	// object with just these, the topic holds such rows and not the table's records.
	Keys []string
}

// isJSONRow reports whether a message is one of the table's JSON rows.
func (s *Source) isJSONRow(value []byte) bool {
	view := viewJSON(value)
	if s.Keys == nil || view.Bad != nil {
		return false
	}
	var keys []string
	for key := range members(view.Row) {
		keys = append(keys, key)
	}
	return slices.Equal(slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(s.Keys)))
}

func (s *Source) views(m *pipeline.Message) iter.Seq[View] {
	if s.Viewer != nil {
		return s.Viewer.Views(m)
	}
	return slices.Values([]View{viewJSON(m.Value)})
}

// viewJSON treats any JSON object as a row, and only removes its white space.
func viewJSON(value []byte) View {
	bad := func(place int, reason string) View {
		return View{Bad: &serde.BadRecord{Fault: serde.FaultSyntax, Reason: reason}, Text: value, Place: place}
	}
	if start := bytes.TrimLeft(value, " \t\r\n"); !bytes.HasPrefix(start, []byte("{")) {
		return bad(len(value)-len(start), "not a JSON object")
	}
	if !utf8.Valid(value) {
		return bad(-1, "not valid UTF-8")
	}
	var row bytes.Buffer
	if json.Compact(&row, value) == nil {
		return View{Row: row.Bytes()}
	}
	// Only a Decoder tells truncated input from a wrong byte, and only Unmarshal checks what follows the object.
	if err := json.NewDecoder(bytes.NewReader(value)).Decode(new(json.RawMessage)); errors.Is(err, io.ErrUnexpectedEOF) {
		return bad(len(value), "the JSON is cut short")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(value, new(json.RawMessage))); ok {
		return bad(int(syntax.Offset)-1, "invalid JSON: "+syntax.Error())
	}
	return bad(-1, "invalid JSON")
}

// members yields the keys and values of a well-formed object, in order.
func members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		for _, err := decoder.Token(); err == nil && decoder.More(); {
			token, _ := decoder.Token() // an error comes again from Decode
			key, _ := token.(string)
			var value json.RawMessage
			if err = decoder.Decode(&value); err == nil && !yield(key, value) {
				return
			}
		}
	}
}
