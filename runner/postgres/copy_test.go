package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"km/km/dialect"
	"km/runner/driver"
)

func column(name, typeName string, wire bool) driver.Column {
	return driver.Column{Name: name, Type: dialect.Postgres.MustParseType(typeName), Wire: wire}
}

// read returns all rows in one batch.
func read(t *testing.T, conn driver.Conn, sql string, wanted ...driver.Column) *driver.Batch {
	t.Helper()
	query, err := conn.Query(t.Context(), driver.Statement{SQL: sql})
	must(t, err)
	defer query.Close()
	all := &driver.Batch{}
	must(t, query.Read(t.Context(), wanted, func(batch *driver.Batch) (*driver.Batch, error) {
		for row := range batch.Rows() {
			all.Data = append(all.Data, row...)
			all.EndRow()
		}
		return &driver.Batch{}, nil
	}))
	return all
}

func firstValues(batch *driver.Batch) []string {
	var values []string
	for row := range batch.Rows() {
		value, _ := row.Next()
		values = append(values, string(value))
	}
	return slices.Sorted(slices.Values(values))
}

func write(t *testing.T, conn driver.Conn, sql string, batch *driver.Batch, columns ...driver.Column) error {
	_, err := conn.Write(t.Context(), driver.Load{SQL: sql, Columns: columns}, func() (next *driver.Batch, _ error) {
		next, batch = batch, nil
		return next, nil
	})
	return err
}

func oneValue(text string) *driver.Batch {
	batch := &driver.Batch{}
	batch.AppendString(text)
	batch.EndRow()
	return batch
}

func randomDecimals() []string {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func() string {
		text := make([]byte, random.IntN(14))
		for i := range text {
			text[i] = "0000001599"[random.IntN(10)]
		}
		return string(text)
	}
	decimals := make([]string, 2000)
	for i := range decimals {
		decimals[i] = []string{"0", "-0"}[i%2] + digits() + "." + digits()
	}
	return decimals
}

// The server is the judge: what it prints for a copy has to equal what it prints for the original.
func TestEveryPathKeepsEveryValue(t *testing.T) {
	times := []string{"infinity", "-infinity", "4713-01-01 BC", "0001-02-29 BC", "0001-01-01", "1999-12-31 23:59:59.999999", "2000-01-01", "294276-12-31"}
	db, conn := setUp(t, "create type mood as enum ('ok', 'it''s bad')", "create domain code as varchar(5)")
	for typeName, values := range map[string][]string{
		"smallint":    {"-32768", "32767", "0"},
		"integer":     {"-2147483648", "2147483647"},
		"bigint":      {"-9223372036854775808", "9223372036854775807"},
		"numeric":     append(randomDecimals(), "NaN", "0.000", "1e1000", "-1e-1000", "9e131071", "1e-16383"),
		"real":        {"NaN", "-Infinity", "-0", "1e-45", "3.4028235e38", "0.1"},
		"float8":      {"NaN", "Infinity", "-0", "5e-324", "1e21", "1e-7", "123456789.12345679"},
		"boolean":     {"t", "f"},
		"date":        append(times, "5874897-12-31"),
		"timestamp":   times,
		"timestamptz": times,
		"uuid":        {"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"},
		"jsonb":       {`{"b": 1.50, "a": "\\ \n"}`, "null"},
		"json":        {"[1,\n\t2]"},
		"bytea":       {`\x`, `\x005c0a`},
		"char(4)":     {"", "a", "é \\"},
		"text":        {"", `\N`, "\\.\n", "\r\t"},
		"interval":    {"-1 year 2 days -00:00:00.5"},
		"text[]":      {`{"a,b",NULL,"\\"}`, "{}"},
		"inet":        {"10.0.0.1", "10.0.0.0/8"},
		"mood":        {"it's bad"},
		"code":        {"abc"},
	} {
		t.Run(typeName, func(t *testing.T) {
			literals := []string{"(null)"}
			for _, text := range values {
				literals = append(literals, "("+dialect.Postgres.Literal(text)+")")
			}
			db.Exec(t, "drop table if exists original, copied", "create table original (v "+typeName+")",
				"create table copied (v "+typeName+", extra interval)", "insert into original values "+strings.Join(literals, ","))
			query, err := conn.Query(t.Context(), driver.Statement{SQL: "select v from original"})
			must(t, err)
			v := query.Columns()[0]
			if v.Type.Kind != dialect.Other {
				equal(t, "streamed against fetched", firstValues(read(t, conn, "select v from original where v is not null", v)),
					db.Rows(t, "select v from original where v is not null"))
			}
			for _, v.Wire = range slices.Compact([]bool{false, v.Type.SharesWire(v.Type)}) {
				extra := column("extra", "interval", false)
				for sql, columns := range map[string][]driver.Column{
					"insert into copied (v) values (:v)":                {v},
					"insert into copied (v, extra) values (:v, :extra)": {v, extra},
					"insert into copied values (:v)":                    {v},
				} {
					must(t, exec(t, conn, "delete from copied"))
					source := "select v" + strings.Repeat(", null::interval", len(columns)-1) + " from original"
					must(t, write(t, conn, sql, read(t, conn, source, columns...), columns...))
					equal(t, fmt.Sprint(sql, " with wire ", v.Wire), db.Rows(t, "select v::text from copied"), db.Rows(t, "select v::text from original"))
				}
			}
		})
	}
}

func TestWireValuesTakeTheWantedType(t *testing.T) {
	_, conn := setUp(t)
	wanted := []driver.Column{column("a", "bigserial", true), column("b", "numeric(12,4)", true), column("c", "text", false)}
	equal(t, "rows",
		read(t, conn, "select 7::smallint a, 1.5::numeric(3,1) a, 12 a -- one name, and a comment", wanted...).Data,
		read(t, conn, "select 7::bigint, 1.5::numeric(12,4), '12'", wanted...).Data)
}

func TestWireValuesIntoColumnsOfAnotherType(t *testing.T) {
	db, conn := setUp(t, "create table t (f float8, s text, n numeric)")
	eight := column("v", "bigint", true)
	for _, name := range []string{"f", "s", "n"} {
		must(t, write(t, conn, "insert into t ("+name+") values (:v)", read(t, conn, "select 42::bigint", eight), eight))
	}
	equal(t, "rows", db.Rows(t, "select concat(f, s, n) from t"), []string{"42", "42", "42"})
}

func TestWriteDoesWhatInsertWould(t *testing.T) {
	db, conn := setUp(t,
		"create table t (v int)", "create view seen as select v from t",
		"create table ruled (v int)", "create rule divert as on insert to ruled do instead insert into t values (new.v + 10)",
		"create table numbered (v int generated always as identity)",
		"create table guarded (v int)", "alter table guarded enable row level security", "create policy small on guarded using (v < 5)")
	v := column("v", "integer", false)
	must(t, write(t, conn, "insert into seen (v) values (:v)", oneValue("1"), v))
	must(t, write(t, conn, `insert into public."ruled" (V) values (:v)`, oneValue("2"), v))
	equal(t, "rows", db.Rows(t, "select v from t"), []string{"1", "12"})
	if write(t, conn, "insert into numbered (v) values (:v)", oneValue("1"), v) == nil {
		t.Error("an identity column took a supplied value")
	}
	equal(t, "a malformed value", driver.KindOf(write(t, conn, "insert into t (v) values (:v)", oneValue("x"), v)), driver.BadValue)

	limited := connectAsNewRole(t, db, "grant insert on guarded")
	must(t, write(t, limited, "insert into guarded (v) values (:v)", oneValue("4"), v))
	equal(t, "against the policy", driver.KindOf(write(t, limited, "insert into guarded (v) values (:v)", oneValue("5"), v)), driver.Denied)
	equal(t, "rows", db.Rows(t, "select v from guarded"), []string{"4"})
}

func TestWriteSurvivesAFloodOfNotices(t *testing.T) {
	db, conn := setUp(t, "create table t (v text)",
		"create function shout() returns trigger language plpgsql as $$ begin raise notice '%', new.v; return new; end $$",
		"create trigger shout before insert on t for each row execute function shout()")
	v := column("v", "text", false)
	must(t, write(t, conn, "insert into t (v) values (:v)", read(t, conn, "select repeat('x', 100000) from generate_series(1, 200)", v), v))
	equal(t, "rows", db.Rows(t, "select count(*) from t"), []string{"200"})
}

func TestReadNoticesAChangedType(t *testing.T) {
	db, conn := setUp(t, "create table t (v bigint)", "insert into t values (1)")
	query, err := conn.Query(t.Context(), driver.Statement{SQL: "select v from t"})
	must(t, err)
	db.Exec(t, "alter table t alter v type float8")
	err = query.Read(t.Context(), query.Columns(), func(batch *driver.Batch) (*driver.Batch, error) {
		t.Errorf("got the rows %q", firstValues(batch))
		return batch, nil
	})
	if err == nil {
		t.Error("the read succeeded")
	}
}

func TestReadOfAResultThatPauses(t *testing.T) {
	_, conn := setUp(t)
	sql := "select case when i % 5000 = 0 then pg_sleep(0.02)::text end from generate_series(1, 20000) i"
	equal(t, "rows", read(t, conn, sql, column("v", "text", false)).Len(), 20000)
}

func TestRowsCostNoAllocations(t *testing.T) {
	_, conn := setUp(t, "create table t (a bigint, b numeric, c timestamp, d text, e float8)")
	columns := []driver.Column{
		column("a", "bigint", false), column("b", "numeric", false), column("c", "timestamp", false), column("d", "text", false), column("e", "float8", false),
	}
	const rows = 4000
	allocations := testing.AllocsPerRun(1, func() {
		batch := read(t, conn, fmt.Sprintf("select i::bigint, i / 7.0, localtimestamp, 'x', i / 7::float8 from generate_series(1, %d) i", rows), columns...)
		must(t, write(t, conn, "insert into t (a, b, c, d, e) values (:a, :b, :c, :d, :e)", batch, columns...))
	})
	if allocations > rows/4 {
		t.Errorf("%d rows took %v allocations", rows, allocations)
	}
}
