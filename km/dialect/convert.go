package dialect

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// Convert returns the type of this database that holds every value of t, as
// far as it has one.
func (d Dialect) Convert(t Type) Type {
	switch {
	case t.Dialect == d && t.Kind != Unknown:
		return t.Storable()
	case d == Oracle:
		return d.MustParseType(oracleName(t))
	case d == Postgres:
		return d.MustParseType(postgresName(t))
	}
	return d.MustParseType(sqliteName(t))
}

// ConvertKey is Convert for a column that has to be indexed or compared.
func (d Dialect) ConvertKey(t Type) Type {
	switch converted := d.Convert(t); {
	case d == Oracle && converted.Base == "TIMESTAMP WITH TIME ZONE": // it cannot be in a primary key
		return d.MustParseType(fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", converted.Scale))
	case !converted.Large:
		return converted
	case converted.Kind == Binary:
		return d.MustParseType("RAW(2000)")
	}
	return d.MustParseType("VARCHAR2(1000 CHAR)")
}

// ConvertForJoin is Convert for a work table that joins and expressions read,
// where a type has to behave as what it is. A value that does not fit stops the run.
func (d Dialect) ConvertForJoin(t Type) Type {
	switch converted := d.Convert(t); {
	case converted.StoredAsText():
		return d.MustParseType("NUMERIC")
	case converted.Large && converted.Kind == Text && !t.Large:
		return d.MustParseType("VARCHAR2(4000 CHAR)")
	default:
		return converted
	}
}

// Every PostgreSQL database has these, and arrays of them, besides the types that km gives a kind.
var postgresSpecialTypes = regexp.MustCompile(`^(INTERVAL.*|TIME(TZ| WITH(OUT)? TIME ZONE)?|BIT( VARYING)?|VARBIT|MONEY|XML|JSONPATH|` +
	`INET|CIDR|MACADDR8?|TS(VECTOR|QUERY)|POINT|LINE|LSEG|BOX|PATH|POLYGON|CIRCLE|OID|NAME|PG_LSN|(INT[48]|NUM|TS|TSTZ|DATE)(MULTI)?RANGE)$`)

// Portable returns text for a PostgreSQL type that a user or an extension defined, which another database may lack.
func (t Type) Portable() Type {
	if t.Dialect != Postgres || t.Kind != Other {
		return t
	}
	element, _, _ := strings.Cut(t.Name, "[")
	if e, err := Postgres.ParseType(element); err == nil && (e.Kind != Other || postgresSpecialTypes.MatchString(e.Base)) {
		return t
	}
	return Postgres.TextType(0)
}

// Storable returns the type that stands for t in a work table.
func (t Type) Storable() Type {
	name := ""
	switch {
	case t.Dialect == Oracle && t.Base == "LONG RAW":
		name = "BLOB"
	case t.Dialect == Oracle && (t.Base == "LONG" || t.Base == "XMLTYPE" || t.Base == "SYS.XMLTYPE"):
		name = "CLOB"
	case t.Dialect == Oracle && t.Kind == Text && !t.Large && t.Length == 0:
		name = "VARCHAR2(4000 CHAR)"
	case t.Dialect == Postgres && t.Kind == Integer && (t.Base == "SERIAL" || t.Base == "BIGSERIAL" || t.Base == "SMALLSERIAL"):
		name = fmt.Sprint("int", t.Precision/8)
	case t.Dialect == SQLite && t.Base == "ANY":
		return SQLite.MustParseType("") // ANY means numeric affinity outside a STRICT table
	default:
		return t
	}
	return t.Dialect.MustParseType(name)
}

// TextType is the type for text of up to length characters, or of any length for 0.
func (d Dialect) TextType(length int) Type { return d.Convert(Type{Kind: Text, Length: length}) }

// IntegerType is the type for 64-bit integers.
func (d Dialect) IntegerType() Type { return d.Convert(Type{Kind: Integer, Precision: 64}) }

// integerDigits is how many digits the largest integer of so many bits has.
func integerDigits(bits int) int { return int(float64(bits-1)*math.Log10(2)) + 1 }

func (t Type) isBounded() bool { return t.Precision > 0 && t.Scale != Unscaled }

func oracleName(t Type) string {
	switch t.Kind {
	case Integer:
		return fmt.Sprintf("NUMBER(%d)", integerDigits(t.Precision))
	case Decimal:
		if t.isBounded() && t.Precision <= 38 { // spelled as the dictionary will spell it
			return strings.Replace(fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale), ",0)", ")", 1)
		}
		return "NUMBER"
	case Float:
		if t.Precision == 32 {
			return "BINARY_FLOAT"
		}
		return "BINARY_DOUBLE"
	case Boolean:
		return "NUMBER(1)"
	case Date:
		return "DATE"
	case Timestamp:
		if t.Scale == 0 {
			return "DATE"
		}
		return fmt.Sprintf("TIMESTAMP(%d)", t.Scale)
	case TimestampTZ:
		return fmt.Sprintf("TIMESTAMP(%d) WITH TIME ZONE", t.Scale)
	case Binary:
		return "BLOB"
	case UUID:
		return "VARCHAR2(36 CHAR)"
	case Text:
		// A VARCHAR2 ends at 4,000 bytes, and a character takes up to four.
		if t.Length > 0 && t.Length <= 1000 {
			return fmt.Sprintf("VARCHAR2(%d CHAR)", t.Length)
		}
	}
	return "CLOB"
}

func postgresName(t Type) string {
	switch t.Kind {
	case Integer:
		return "bigint"
	case Decimal:
		if t.isBounded() && t.Scale >= 0 && t.Scale <= t.Precision && t.Precision <= 1000 {
			return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
		}
		return "numeric"
	case Float:
		if t.Precision == 32 {
			return "real"
		}
		return "double precision"
	case Boolean:
		return "boolean"
	case Date:
		return "date"
	case Timestamp:
		return fmt.Sprintf("timestamp(%d)", min(t.Scale, 6))
	case TimestampTZ:
		return fmt.Sprintf("timestamptz(%d)", min(t.Scale, 6))
	case Binary:
		return "bytea"
	case UUID:
		return "uuid"
	case JSON:
		return "json"
	case Text:
		if t.Length > 0 {
			return fmt.Sprintf("varchar(%d)", t.Length)
		}
	}
	return "text"
}

func sqliteName(t Type) string {
	switch t.Kind {
	case Integer:
		return "INTEGER"
	case Decimal:
		switch {
		case !t.isBounded() || t.Scale < 0:
			return sqliteExactDecimal
		case t.Precision <= 15, t.Precision <= 18 && t.Scale == 0:
			return fmt.Sprintf("NUMERIC(%d,%d)", t.Precision, t.Scale)
		}
		return fmt.Sprintf("%s(%d,%d)", sqliteExactDecimal, t.Precision, t.Scale)
	case Float:
		return "REAL"
	case Boolean:
		return "BOOLEAN"
	case Date:
		return "DATE"
	case Timestamp:
		return fmt.Sprintf("TIMESTAMP(%d)", t.Scale)
	case TimestampTZ:
		return fmt.Sprintf("TIMESTAMPTZ(%d)", t.Scale)
	case Binary:
		return "BLOB"
	case UUID:
		return "UUID"
	case Text:
		if t.Length > 0 {
			return fmt.Sprintf("VARCHAR(%d)", t.Length)
		}
	}
	return "TEXT"
}
