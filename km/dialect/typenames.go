package dialect

import (
	"errors"
	"strings"
)

func oracleType(n typeName) (Type, error) {
	switch n.base {
	case "NUMBER":
		if len(n.numbers) == 0 {
			return Type{Kind: Decimal, Scale: Unscaled}, nil
		}
		fallthrough
	case "NUMERIC", "DECIMAL", "DEC", "INTEGER", "INT", "SMALLINT":
		return Type{Kind: Decimal, Precision: n.number(0, 38), Scale: n.number(1, 0)}, nil
	case "FLOAT", "DOUBLE PRECISION":
		return oracleFloat(n.number(0, 126)), nil
	case "REAL":
		return oracleFloat(63), nil
	case "BINARY_FLOAT":
		return Type{Kind: Float, Precision: 32}, nil
	case "BINARY_DOUBLE":
		return Type{Kind: Float, Precision: 64}, nil
	case "VARCHAR2", "VARCHAR":
		return Type{Kind: Text, Length: n.number(0, 0), InBytes: n.unit != "CHAR"}, nil
	case "CHAR", "CHARACTER":
		return Type{Kind: Text, Length: n.number(0, 1), InBytes: n.unit != "CHAR", Padded: true}, nil
	case "NVARCHAR2":
		return Type{Kind: Text, Length: n.number(0, 0), National: true}, nil
	case "NCHAR":
		return Type{Kind: Text, Length: n.number(0, 1), National: true, Padded: true}, nil
	case "CLOB", "NCLOB", "LONG", "XMLTYPE", "SYS.XMLTYPE":
		return Type{Kind: Text, Large: true, National: n.base == "NCLOB"}, nil
	case "JSON":
		return Type{Kind: JSON, Large: true}, nil
	case "RAW":
		return Type{Kind: Binary, Length: n.number(0, 2000)}, nil
	case "BLOB", "LONG RAW":
		return Type{Kind: Binary, Large: true}, nil
	case "BOOLEAN":
		return Type{Kind: Boolean}, nil
	case "DATE":
		return Type{Kind: Timestamp}, nil
	case "TIMESTAMP":
		return Type{Kind: Timestamp, Scale: n.secondDigits(6, 9)}, nil
	case "TIMESTAMP WITH TIME ZONE", "TIMESTAMP WITH LOCAL TIME ZONE":
		return Type{Kind: TimestampTZ, Scale: n.secondDigits(6, 9)}, nil
	case "INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND", "ROWID", "UROWID":
		return Type{Kind: Other}, nil
	case "BFILE", "VECTOR":
		return Type{Kind: Unsupported}, nil
	}
	if strings.Contains(n.base, ".") {
		return Type{Kind: Unsupported}, nil
	}
	return Type{}, errors.New("km does not know it; an object type is written as OWNER.NAME")
}

// Oracle's FLOAT is a NUMBER whose significant digits are given in bits.
func oracleFloat(bits int) Type {
	return Type{Kind: Decimal, Precision: (bits*30103 + 99999) / 100000, Scale: Unscaled}
}

func postgresType(n typeName) Type {
	switch n.base {
	case "SMALLINT", "INT2", "SMALLSERIAL":
		return Type{Kind: Integer, Precision: 16}
	case "INTEGER", "INT", "INT4", "SERIAL":
		return Type{Kind: Integer, Precision: 32}
	case "BIGINT", "INT8", "BIGSERIAL":
		return Type{Kind: Integer, Precision: 64}
	case "NUMERIC", "DECIMAL":
		return decimalType(n)
	case "REAL", "FLOAT4":
		return Type{Kind: Float, Precision: 32}
	case "DOUBLE PRECISION", "FLOAT8", "FLOAT":
		if n.number(0, 53) <= 24 {
			return Type{Kind: Float, Precision: 32}
		}
		return Type{Kind: Float, Precision: 64}
	case "TEXT", "VARCHAR", "CHARACTER VARYING":
		return Type{Kind: Text, Length: n.number(0, 0)}
	case "CHAR", "CHARACTER":
		return Type{Kind: Text, Length: n.number(0, 1), Padded: true}
	case "BPCHAR":
		return Type{Kind: Text, Length: n.number(0, 0), Padded: true}
	case "BYTEA":
		return Type{Kind: Binary}
	case "BOOLEAN", "BOOL":
		return Type{Kind: Boolean}
	case "DATE":
		return Type{Kind: Date}
	case "TIMESTAMP", "TIMESTAMP WITHOUT TIME ZONE":
		return Type{Kind: Timestamp, Scale: n.secondDigits(6, 6)}
	case "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE":
		return Type{Kind: TimestampTZ, Scale: n.secondDigits(6, 6)}
	case "UUID":
		return Type{Kind: UUID}
	case "JSON", "JSONB":
		return Type{Kind: JSON}
	}
	return Type{Kind: Other}
}

func decimalType(n typeName) Type {
	if len(n.numbers) == 0 {
		return Type{Kind: Decimal, Scale: Unscaled}
	}
	return Type{Kind: Decimal, Precision: n.number(0, 0), Scale: n.number(1, 0)}
}

// sqliteExactDecimal has TEXT in its name, so SQLite never turns its values into floats.
const sqliteExactDecimal = "DECIMAL_TEXT"

// sqliteType refines the affinity rules of https://sqlite.org/datatype3.html, in their order.
func sqliteType(n typeName) Type {
	has := func(part string) bool { return strings.Contains(n.base, part) }
	switch {
	case n.base == "" || n.base == "ANY":
		return Type{Kind: Any}
	case n.base == sqliteExactDecimal:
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
