package plain

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"
)

var errShape = errors.New("wrong number of fields")

// fields parses nullable values, and keeps the first error.
type fields struct{ err error }

func parse[T any](f *fields, text string, convert func(string) (T, error)) *T {
	if text == null {
		return nil
	}
	value, err := convert(text)
	if f.err == nil {
		f.err = err
	}
	return &value
}

func asString(s string) (string, error) { return s, nil }
func asInt(s string) (int64, error)     { return strconv.ParseInt(s, 10, 64) }
func asFloat(s string) (float64, error) { return strconv.ParseFloat(s, 64) }

// asDecimal keeps the digits, which Append checks.
func asDecimal(s string) (json.Number, error) { return json.Number(s), nil }

func asDate(s string) (string, error) {
	_, err := time.Parse(time.DateOnly, s)
	return s, err
}

func asTimestamp(s string) (string, error) {
	_, err := time.Parse(time.DateTime, s)
	return strings.Replace(s, " ", "T", 1), err
}

func marshal[T any](dst []byte, row *T, f *fields) ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	return json.Append(dst, row, 0)
}

func decodeOrders(dst []byte, line string) ([]byte, error) {
	v, f := strings.Split(line, "\x01"), &fields{}
	if len(v) != 16 {
		return nil, errShape
	}
	return marshal(dst, &order{
		parse(f, v[0], asInt), parse(f, v[1], asInt), parse(f, v[2], asInt), parse(f, v[3], asInt),
		parse(f, v[4], asDecimal), parse(f, v[5], asDecimal), parse(f, v[6], asFloat), parse(f, v[7], asFloat),
		parse(f, v[8], strconv.ParseBool), parse(f, v[9], asDate), parse(f, v[10], asTimestamp), parse(f, v[11], asString),
		parse(f, v[12], asString), parse(f, v[13], asString), parse(f, v[14], asString), parse(f, v[15], asString),
	}, f)
}

func parseArray[T any](f *fields, text string, convert func(string) (T, error)) []*T {
	switch text {
	case null:
		return nil
	case "":
		return []*T{}
	}
	parts := strings.Split(text, "\x02")
	values := make([]*T, len(parts))
	for i, part := range parts {
		values[i] = parse(f, part, convert)
	}
	return values
}

func parseAttrs(f *fields, text string) map[string]*string {
	if text == null {
		return nil
	}
	attrs := map[string]*string{}
	for entry := range strings.SplitSeq(text, "\x02") {
		key, value, _ := strings.Cut(entry, "\x03")
		attrs[key] = parse(f, value, asString)
	}
	return attrs
}

func asAddress(s string) (address, error) {
	v, f := strings.Split(s, "\x02"), &fields{}
	if len(v) != 3 {
		return address{}, errShape
	}
	a := address{parse(f, v[0], asString), parse(f, v[1], asString), parse(f, v[2], asInt)}
	return a, f.err
}

func asItem(s string) (item, error) {
	v, f := strings.Split(s, "\x03"), &fields{}
	if len(v) != 3 {
		return item{}, errShape
	}
	it := item{parse(f, v[0], asString), parse(f, v[1], asInt), parse(f, v[2], asDecimal)}
	return it, f.err
}

func decodeNested(dst []byte, line string) ([]byte, error) {
	v, f := strings.Split(line, "\x01"), &fields{}
	if len(v) != 7 {
		return nil, errShape
	}
	return marshal(dst, &basket{
		parse(f, v[0], asInt), parse(f, v[1], asTimestamp), parseArray(f, v[2], asString), parseArray(f, v[3], asInt),
		parseAttrs(f, v[4]), parse(f, v[5], asAddress), parseArray(f, v[6], asItem),
	}, f)
}

func decodePipes(dst []byte, line string) ([]byte, error) {
	v, f := strings.Split(line, "||"), &fields{}
	if len(v) != 12 {
		return nil, errShape
	}
	return marshal(dst, &transaction{
		parse(f, v[0], asInt), parse(f, v[1], asInt), parse(f, v[2], asTimestamp), parse(f, v[3], asDecimal),
		parse(f, v[4], asString), parse(f, v[5], asFloat), parse(f, v[6], strconv.ParseBool), parse(f, v[7], asDate),
		parse(f, v[8], asString), parse(f, v[9], asString), parse(f, v[10], asString), parse(f, v[11], asString),
	}, f)
}
