package drivertest

import (
	"fmt"
	"strings"

	"km/km/dialect"
	"km/runner/driver"
)

// hostileTexts would change if they passed through SQL, a COPY stream or a number unescaped.
func hostileTexts() []string {
	return []string{
		"plain", " padded ", "it's", `say "hi"`, `back\slash\`, `\N`, `\.`, "tab\tline\nreturn\r", "'; drop table t; --",
		":V", "$1 ?", "007", "1e3", "2024-03-10T02:30:00Z", "naïve 数据 🙂",
	}
}

type sample struct {
	name   string
	of     dialect.Type
	values []string
}

func samples() []sample {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	return []sample{
		{"text", dialect.Type{Kind: dialect.Text, Length: 100}, hostileTexts()},
		{"long text", dialect.Type{Kind: dialect.Text}, []string{"short", strings.Repeat("long 数据 ", 30_000)}},
		{"integer", dialect.Type{Kind: dialect.Integer, Precision: 64},
			[]string{"0", "-1", "9007199254740993", "9223372036854775807", "-9223372036854775808"}},
		{"money", dialect.Type{Kind: dialect.Decimal, Precision: 12, Scale: 2}, []string{"0.01", "-0.07", "1234567890.12", "10000.05"}},
		{"decimal", dialect.Type{Kind: dialect.Decimal, Scale: dialect.Unscaled}, []string{
			"0", "0.04567", "-0.00000000000000000001", "9007199254740993", "12345678901234567890.12", "100000000000000000000000000000",
		}},
		{"float", dialect.Type{Kind: dialect.Float, Precision: 64},
			[]string{"0", "0.1", "-2.5", "0.30000000000000004", "1.7976931348623157e+308", "1e-300", "Infinity", "-Infinity"}},
		{"short float", dialect.Type{Kind: dialect.Float, Precision: 32}, []string{"0.1", "-1.5", "16777216"}},
		{"boolean", dialect.Type{Kind: dialect.Boolean}, []string{"0", "1"}},
		{"date", dialect.Type{Kind: dialect.Date}, []string{"0001-01-01", "1969-12-31", "2024-02-29", "9999-12-31"}},
		// Clocks in the United States and in Europe skip the two times in March.
		{"timestamp", dialect.Type{Kind: dialect.Timestamp, Scale: 6},
			[]string{"2024-03-10 02:30:00", "2024-03-31 02:30:00.25", "1969-12-31 23:59:59.999999", "9999-12-31 23:59:59.000001"}},
		{"instant", dialect.Type{Kind: dialect.TimestampTZ, Scale: 6},
			[]string{"2024-11-03 05:30:00+00:00", "1999-12-31 23:59:59.123456+00:00", "1900-01-01 00:00:00+00:00"}},
		{"binary", dialect.Type{Kind: dialect.Binary}, []string{"\x00", `\x41`, string(everyByte), strings.Repeat("\xff\x00", 40_000)}},
		{"uuid", dialect.Type{Kind: dialect.UUID}, []string{"00000000-0000-0000-0000-000000000000", "123e4567-e89b-12d3-a456-426614174000"}},
		{"json", dialect.Type{Kind: dialect.JSON}, []string{`{"b": 1.50,  "a": ["\n", null]}`, "12"}},
	}
}

// testValues writes values in bulk and row by row, and reads them as a stream and as a small result.
func testValues(f *fixture) {
	for i, sample := range samples() {
		f.run(sample.name, func(f *fixture) {
			stored := f.d.Convert(sample.of)
			fitter := dialect.Fitter{From: sample.of, To: stored}
			rows := [][]string{{"0", null}}
			for _, value := range sample.values {
				fitted, err := fitter.Fit([]byte(value))
				f.must(err)
				rows = append(rows, []string{fmt.Sprint(len(rows)), string(fitted)})
			}
			table := fmt.Sprint("t", i)
			columns := f.pairs(table, stored)
			check := func(how string) {
				equal(f, how, f.read(driver.Statement{SQL: "select id, v from " + table + " order by id"}), rows)
				f.wantRows("select id, v from "+table, joined(rows)...)
			}
			f.write(insertInto(table, columns), rows...)
			check("inserted")

			var reversed [][]string
			for _, row := range rows {
				reversed = append(reversed, []string{row[1], row[0]})
			}
			f.exec("update " + table + " set v = null")
			f.write(driver.Load{SQL: "update " + table + " set v = :V where id = :ID", Columns: []driver.Column{columns[1], columns[0]}}, reversed...)
			check("updated")
		})
	}
}

func testNullAndEmpty(f *fixture) {
	empty, nulls := "", []string{"1"}
	if f.d == dialect.Oracle { // it has no empty text
		empty, nulls = null, []string{"1", "2"}
	}
	for table, t := range map[string]dialect.Type{"texts": f.d.TextType(10), "blobs": f.d.Convert(dialect.Type{Kind: dialect.Binary})} {
		rows := [][]string{{"1", null}, {"2", empty}}
		f.write(insertInto(table, f.pairs(table, t)), rows...)
		equal(f, table, f.read(driver.Statement{SQL: "select id, v from " + table + " order by id"}), rows)
		f.wantRows("select id, v from "+table, joined(rows)...)
		f.wantRows("select id from "+table+" where v is null", nulls...)
	}
}

func testAwkwardNames(f *fixture) {
	const table = "Order Lines; it's"
	names := []string{f.d.Fold("select"), "Mixed Case", "a:b", "größe", "1st--", "50%"}
	var quoted, definitions, binds []string
	var columns []driver.Column
	for i, name := range names {
		quoted = append(quoted, f.d.Quote(name))
		definitions = append(definitions, quoted[i]+" "+f.d.TextType(20).Name)
		binds = append(binds, `:"`+name+`"`)
		columns = append(columns, driver.Column{Name: name, Type: f.d.TextType(20)})
	}
	f.exec(fmt.Sprintf("create table %s (%s)", f.d.Quote(table), strings.Join(definitions, ", ")))
	sql := fmt.Sprintf("insert into %s (%s) values (%s)", f.d.Quote(table), strings.Join(quoted, ", "), strings.Join(binds, ", "))
	f.write(driver.Load{SQL: sql, Columns: columns}, names)

	all := driver.Statement{SQL: "select * from " + f.d.Quote(table)}
	equal(f, "rows", f.read(all), [][]string{names})
	result, err := f.conn.Fetch(f.Context(), all, 1)
	f.must(err)
	equal(f, "names in a result", result.Columns, names)
	equal(f, "names in the dictionary", f.table(table).ColumnNames(), names)
}

func testBindsStayText(f *fixture) {
	f.pairs("t", f.d.TextType(100))
	for i, text := range hostileTexts() {
		id := fmt.Sprint(i)
		binds := map[string]driver.Value{
			"ID": {Kind: dialect.Integer, Text: id}, "V": {Kind: dialect.Text, Text: text}, "UNUSED": {Kind: dialect.Text, Text: "x"},
		}
		_, err := f.conn.Exec(f.Context(), driver.Statement{SQL: "insert into t (v, id) values (:V, :ID) /* :NONE */", Binds: binds})
		f.must(err)
		query := driver.Statement{SQL: "select id, v from t where v = :V and id = :ID and v = :V and v <> ':ID' -- :NONE", Binds: binds}
		equal(f, text, f.read(query), [][]string{{id, text}})
	}
	if err := f.try("delete from t where v = :MISSING"); err == nil || !strings.Contains(err.Error(), "MISSING") {
		f.Errorf("a bind with no value: got %v", err)
	}
}

func testBindKinds(f *fixture) {
	for i, test := range []struct {
		of   dialect.Type
		text string
	}{
		{dialect.Type{Kind: dialect.Integer, Precision: 64}, "-9007199254740993"},
		{dialect.Type{Kind: dialect.Decimal, Precision: 10, Scale: 2}, "-12.25"},
		{dialect.Type{Kind: dialect.Decimal, Scale: dialect.Unscaled}, "12345678901234567890.12"},
		{dialect.Type{Kind: dialect.Float, Precision: 64}, "0.1"},
		{dialect.Type{Kind: dialect.Boolean}, "1"},
		{dialect.Type{Kind: dialect.Timestamp, Scale: 6}, "2024-03-10 02:30:00.25"},
	} {
		table := fmt.Sprint("t", i)
		f.pairs(table, f.d.Convert(test.of))
		binds := map[string]driver.Value{"V": {Kind: test.of.Kind, Text: test.text}, "NOTHING": {Kind: test.of.Kind, Null: true}}
		for _, values := range []string{"(1, :V)", "(2, :NOTHING)"} {
			_, err := f.conn.Exec(f.Context(), driver.Statement{SQL: "insert into " + table + " values " + values, Binds: binds})
			f.must(err)
		}
		f.wantRows("select id, v from "+table, "1|"+test.text, "2|NULL")
		equal(f, test.text, f.read(driver.Statement{SQL: "select id from " + table + " where v = :V", Binds: binds}), [][]string{{"1"}})
	}
}
