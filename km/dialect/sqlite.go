package dialect

import (
	"fmt"
	"strings"
)

// SQLite is SQLite 3.
const SQLite Dialect = "sqlite"

var sqlite = database{
	dialect: SQLite,
	title:   "SQLite",
	schemes: []string{"sqlite"},

	isFile:    true,
	oneWriter: true,
	undoesDDL: true,

	retype:         "alter column %s type %s", // which km's driver carries out
	tableAliasWord: "as",
	clockFunction:  "current_timestamp",

	names: nameRules{limit: 128, ignoresCase: true, firstSymbols: "_", laterSymbols: "_$", reserved: reservedWords(sqliteReserved)},
	types: typeRules{
		// It takes any words as a type, or none, so odd arguments are not an error.
		parse:    func(n typeName, _ error) (Type, error) { return sqliteType(n), nil },
		nameFor:  sqliteNameFor,
		canWiden: func(from, to Type) bool { return from.StoredAsText() == to.StoredAsText() },
		// ANY means numeric affinity outside a STRICT table, so the column gets no type.
		inWorkTable: func(t Type) (string, bool) { return "", t.Base == "ANY" },
		inJoin:      func(t Type) (string, bool) { return "NUMERIC", t.StoredAsText() },
		unenforced:  true,
		otherActsAs: "NUMERIC",
	},
	numbers: numberRules{floatsLackNaN: true},
	times:   timeRules{years: fourDigitYears, keptAsWritten: true},
}

const sqliteReserved = `ADD ALTER AUTOINCREMENT COLLATE COMMIT CURRENT_TIME DEFERRABLE DELETE DROP ESCAPE FILTER GLOB IF INDEX INDEXED
	INSERT ISNULL LIMIT MATCH NOTHING NOTNULL OVER RAISE RECURSIVE REGEXP RETURNING SET TRANSACTION UPDATE WINDOW`

// sqliteType refines the affinity rules of https://sqlite.org/datatype3.html, in their order.
func sqliteType(n typeName) Type {
	has := func(part string) bool { return strings.Contains(n.base, part) }
	switch {
	case n.base == "" || n.base == "ANY":
		return Type{Kind: Any}
	case n.base == decimalAsText: // it has TEXT in its name, so its values never become floats
		return decimalType(n)
	case n.base == "SMALLINT":
		return Type{Kind: Integer, Precision: 16}
	case has("INT") && !has("INTERVAL") && !has("POINT"):
		return Type{Kind: Integer, Precision: 64}
	case has("CHAR") || has("CLOB") || has("TEXT"):
		return Type{Kind: Text, Length: n.number(0, 0)}
	case has("BLOB") || has("BINARY") || n.base == "BYTEA":
		return Type{Kind: Binary}
	case has("REAL") || has("FLOA") || has("DOUB"): //nolint:misspell // the letters that SQLite looks for
		return Type{Kind: Float, Precision: 64}
	case n.base == "NUMERIC" || n.base == "DECIMAL" || n.base == "NUMBER":
		return decimalType(n)
	case has("BOOL"):
		return Type{Kind: Boolean}
	case n.base == "DATE":
		return Type{Kind: Date}
	case n.base == "TIMESTAMPTZ" || n.base == "TIMESTAMP WITH TIME ZONE":
		return Type{Kind: TimestampTZ, Scale: n.secondDigits(9, 9)}
	case has("TIMESTAMP") || has("DATETIME"):
		return Type{Kind: Timestamp, Scale: n.secondDigits(9, 9)}
	case n.base == "UUID":
		return Type{Kind: UUID}
	}
	return Type{Kind: Other}
}

func sqliteNameFor(t Type) string {
	switch t.Kind {
	case Integer:
		return "INTEGER"
	case Decimal:
		switch {
		case !t.isBounded() || t.Scale < 0:
			return decimalAsText
		case t.Precision <= 15, t.Precision <= 18 && t.Scale == 0:
			return fmt.Sprintf("NUMERIC(%d,%d)", t.Precision, t.Scale)
		}
		return fmt.Sprintf("%s(%d,%d)", decimalAsText, t.Precision, t.Scale)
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
