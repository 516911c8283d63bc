package pipeline

import (
	"strings"
	"testing"
)

func asJSON(def Definition) Definition {
	def.SerDe, def.Properties = "json", map[string]string{}
	return def
}

func TestOtherSpellings(t *testing.T) {
	const ann, null = `{"user_id":"1","name":"ann"}` + "\n", "serialization.null.format"
	users, count := define(t, "user_id string, name string"), define(t, "n int, s string")
	users.Name = "users"
	checkFiles(t, []fileCase{
		{"a spreadsheet's header", users, rows, "User ID|Name\n1|ann\n", ann, "1: passed over as a header"},
		{"Hive's header", users, rows, "users.user_id|users.name\n1|ann\n", ann, "1: passed over as a header"},
		{"a line feed after the last terminator", with(users, "line.delim", "~"), rows, "1|ann~\r\n", ann, ""},
		{"quoted fields", count, rows, `1|"a|b"`, "", "for quoted fields use serde csv"},
		{"a padded marker", with(count, null, "NA"), rows, " NA | NA\n", `{"n":null,"s":" NA"}` + "\n", ""},
		{"a marker in JSON", with(asJSON(count), null, "NA"), rows, `{"n":"NA","s":"NA"}`, `{"n":null,"s":"NA"}` + "\n", ""},
	})
}

func TestAdviceOnJSONNamesOnlySettingsThatApply(t *testing.T) {
	table := define(t, "n int, d date, b boolean")
	for _, c := range []struct {
		from, to      Definition
		input, ending string
	}{
		{rows, table, `{"n":"N/A"}`, "write null with no quotes"},
		{rows, table, `{"n":"1,000"}`, "not a valid int"},
		{rows, table, `{"d":"31/01/2024"}`, "expected yyyy-MM-dd"},
		{rows, table, `{"d":"0000-00-00"}`, "not in the calendar"},
		{rows, table, `{"b":1}`, "expected true or false"},
		{asJSON(table), rows, `{"n":"N/A"}`, "set serialization.null.format to 'N/A'"},
		{asJSON(table), rows, `{"n":"1,000"}`, "not a valid int"},
		{asJSON(table), rows, `{"n":"'1'"}`, "not a valid int"},
	} {
		_, reports, _ := convertFile(t, conversion(t, c.from, c.to), c.input)
		if len(reports) != 1 || !strings.HasSuffix(reports[0], c.ending) {
			t.Errorf("%s: got %q, want it to end with %q", c.input, reports, c.ending)
		}
	}
}
