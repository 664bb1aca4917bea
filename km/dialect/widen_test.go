package dialect

import "testing"

func TestWidened(t *testing.T) {
	for _, c := range []struct {
		to         Dialect
		have       string
		from       Dialect
		needs, got string
	}{
		{Postgres, "varchar(10)", Postgres, "varchar(5)", ""},
		{Postgres, "varchar(10)", Postgres, "char(40)", "varchar(40)"},
		{Postgres, "varchar(10)", Oracle, "CLOB", "text"},
		{Postgres, "integer", Postgres, "bigint", "bigint"},
		{Postgres, "integer", Postgres, "numeric(4,2)", "numeric(12,2)"},
		{Postgres, "numeric(8,4)", Oracle, "NUMBER", "numeric"},
		{Postgres, "numeric(8,4)", Postgres, "double precision", "numeric"},
		{Postgres, "date", Oracle, "DATE", "timestamp(0)"},
		{Postgres, "timestamptz(0)", Postgres, "timestamp(3)", "timestamptz(3)"},
		{Postgres, "timestamp(6)", Oracle, "TIMESTAMP(9)", ""},
		{Oracle, "VARCHAR2(100 BYTE)", Postgres, "varchar(30)", "VARCHAR2(100 CHAR)"},
		{Oracle, "VARCHAR2(100 CHAR)", Postgres, "text", "VARCHAR2(4000 CHAR)"},
		{Oracle, "NVARCHAR2(10)", Oracle, "NVARCHAR2(20)", "NVARCHAR2(20)"},
		{Oracle, "NUMBER(10,2)", Oracle, "NUMBER(6,4)", "NUMBER(12,4)"},
		{Oracle, "NUMBER(5)", Postgres, "bigint", "NUMBER(19)"},
		{Oracle, "DATE", Postgres, "timestamp(6)", "TIMESTAMP(6)"},
		{Oracle, "BINARY_FLOAT", Oracle, "BINARY_DOUBLE", ""},
		{SQLite, "VARCHAR(10)", Postgres, "varchar(30)", "VARCHAR(30)"},
		{SQLite, "NUMERIC(10,2)", Postgres, "numeric(30,2)", "NUMERIC"},
		{SQLite, "INTEGER", Postgres, "numeric(9,2)", "NUMERIC"},
		{SQLite, "INTEGER", SQLite, "REAL", "NUMERIC"},
	} {
		have := c.to.MustParseType(c.have)
		wide, widens := have.Widened(c.from.MustParseType(c.needs))
		if widens != (c.got != "") || widens && (wide.Name != c.got || !wide.Covers(have)) {
			t.Errorf("%s's %s for %s's %s gives %s (%v), want %q", c.to, c.have, c.from, c.needs, wide, widens, c.got)
		}
	}
}
