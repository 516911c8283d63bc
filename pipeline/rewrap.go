package pipeline

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A rewrapper makes the dead letters of one envelope's bad records. Each is the envelope
// with that record for its text, so that a redrive meets neither the records that were
// delivered nor those of other pipelines.
type rewrapper struct {
	envelope      *envelope
	message, text []byte

	start, end int // of the text's JSON string in the message, once it is found
	spent      int // bytes of the other fields that have been copied
}

// wrap returns nil where the record cannot be wrapped alone, or the copies would pass the limit.
func (w *rewrapper) wrap(record []byte) []byte {
	if bytes.Equal(record, trimLineEnd(w.text, "\n")) {
		return w.message
	}
	if w.end == 0 && !w.find() {
		return nil
	}
	before, after := w.message[:w.start], w.message[w.end:]
	if w.spent += len(before) + len(after); w.spent > w.envelope.table.def.Limits.RecordBytes {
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

func (w *rewrapper) find() bool {
	var text string
	w.start, w.end = len(w.message)-len(bytes.TrimPrefix(w.message, []byte(byteOrderMark))), len(w.message)
	for _, key := range keysOf(w.envelope.name) {
		start, end := findMember(w.message[w.start:w.end], key)
		w.start, w.end = w.start+start, w.start+end
	}
	return json.Unmarshal(w.message[w.start:w.end], &text) == nil && text == string(w.text)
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
