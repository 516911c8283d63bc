package table

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
)

// rewrap is what [EnvelopeReader.Wrap] has learnt of one envelope.
type rewrap struct {
	start, end int // of the text's JSON string in the message, once it is found
	spent      int // bytes of the other fields that have been copied
}

// Wrap returns the envelope last opened with one of its records for its text. As a dead letter, that
// keeps a redrive from the records that were delivered, and from those of other pipelines.
// It returns nil where the record cannot be wrapped alone, or the copies would pass the limit.
func (r *EnvelopeReader) Wrap(record []byte) []byte {
	if bytes.Equal(record, trimLineEnd(r.text, "\n")) {
		return r.message
	}
	w := &r.rewrap
	if w.end == 0 && !r.findText() {
		return nil
	}
	before, after := r.message[:w.start], r.message[w.end:]
	w.spent += len(before) + len(after)
	if w.spent > r.limit {
		return nil
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(string(record)) != nil {
		return nil
	}
	return slices.Concat(before, bytes.TrimSpace(quoted.Bytes()), after)
}

func (r *EnvelopeReader) findText() bool {
	var text string
	w := &r.rewrap
	w.start, w.end = len(r.message)-len(charset.TrimMark(r.message)), len(r.message)
	for _, key := range keysOf(r.envelope.name) {
		start, end := findMember(r.message[w.start:w.end], key)
		w.start, w.end = w.start+start, w.start+end
	}
	return json.Unmarshal(r.message[w.start:w.end], &text) == nil && text == string(r.text)
}

// findMember returns where the value of an object's key lies, or zeros.
func findMember(object []byte, key string) (start, end int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		token, _ := decoder.Token() // a fault shows at the value
		name, _ := token.(string)
		if err = decoder.Decode(&value); err == nil && strings.EqualFold(name, key) {
			end = int(decoder.InputOffset())
			return end - len(value), end
		}
	}
	return 0, 0
}
