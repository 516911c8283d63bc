package plain

import (
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"
)

// A record is delimited text that is being built.
type record struct{ text []byte }

func (r *record) add(s string)          { r.text = append(r.text, s...) }
func (r *record) int(n int64)           { r.text = strconv.AppendInt(r.text, n, 10) }
func (r *record) float(x float64)       { r.text = strconv.AppendFloat(r.text, x, 'f', -1, 64) }
func (r *record) bool(b bool)           { r.text = strconv.AppendBool(r.text, b) }
func (r *record) decimal(n json.Number) { r.add(string(n)) }

func (r *record) timestamp(s string) {
	date, clock, _ := strings.Cut(s, "T")
	r.text = append(append(append(r.text, date...), ' '), clock...)
}

func (r *record) address(a address) {
	put(r, "", a.Street, r.add)
	put(r, "\x02", a.City, r.add)
	put(r, "\x02", a.Zip, r.int)
}

func (r *record) item(it item) {
	put(r, "", it.SKU, r.add)
	put(r, "\x03", it.Qty, r.int)
	put(r, "\x03", it.Price, r.decimal)
}

// put writes a separator and a nullable value.
func put[T any](r *record, separator string, value *T, write func(T)) {
	r.add(separator)
	if value == nil {
		r.add(null)
	} else {
		write(*value)
	}
}

func putArray[T any](r *record, values []*T, write func(T)) {
	r.add("\x01")
	if values == nil {
		r.add(null)
	}
	separator := ""
	for _, value := range values {
		put(r, separator, value, write)
		separator = "\x02"
	}
}

func putAttrs(r *record, attrs map[string]*string) {
	r.add("\x01")
	if attrs == nil {
		r.add(null)
	}
	separator := ""
	for key, value := range attrs {
		r.add(separator)
		r.add(key)
		put(r, "\x03", value, r.add)
		separator = "\x02"
	}
}

func unmarshal[T any](line string) (*T, error) {
	row := new(T)
	_, err := json.Parse([]byte(line), row, json.ZeroCopy|json.DontMatchCaseInsensitiveStructFields)
	return row, err
}

func encodeOrders(dst []byte, line string) ([]byte, error) {
	const sep = "\x01"
	o, err := unmarshal[order](line)
	r := &record{dst}
	put(r, "", o.OrderID, r.int)
	put(r, sep, o.CustomerID, r.int)
	put(r, sep, o.StoreID, r.int)
	put(r, sep, o.Quantity, r.int)
	put(r, sep, o.UnitPrice, r.decimal)
	put(r, sep, o.Total, r.decimal)
	put(r, sep, o.Discount, r.float)
	put(r, sep, o.WeightKg, r.float)
	put(r, sep, o.IsGift, r.bool)
	put(r, sep, o.OrderDate, r.add)
	put(r, sep, o.UpdatedAt, r.timestamp)
	put(r, sep, o.Status, r.add)
	put(r, sep, o.Currency, r.add)
	put(r, sep, o.CustomerName, r.add)
	put(r, sep, o.City, r.add)
	put(r, sep, o.Note, r.add)
	return r.text, err
}

func encodeNested(dst []byte, line string) ([]byte, error) {
	b, err := unmarshal[basket](line)
	r := &record{dst}
	put(r, "", b.ID, r.int)
	put(r, "\x01", b.CreatedAt, r.timestamp)
	putArray(r, b.Tags, r.add)
	putArray(r, b.Scores, r.int)
	putAttrs(r, b.Attrs)
	put(r, "\x01", b.Address, r.address)
	putArray(r, b.Items, r.item)
	return r.text, err
}

func encodePipes(dst []byte, line string) ([]byte, error) {
	const sep = "||"
	t, err := unmarshal[transaction](line)
	r := &record{dst}
	put(r, "", t.TxnID, r.int)
	put(r, sep, t.AccountID, r.int)
	put(r, sep, t.PostedAt, r.timestamp)
	put(r, sep, t.Amount, r.decimal)
	put(r, sep, t.Currency, r.add)
	put(r, sep, t.FxRate, r.float)
	put(r, sep, t.Cleared, r.bool)
	put(r, sep, t.ValueDate, r.add)
	put(r, sep, t.Holder, r.add)
	put(r, sep, t.Email, r.add)
	put(r, sep, t.City, r.add)
	put(r, sep, t.Memo, r.add)
	return r.text, err
}
