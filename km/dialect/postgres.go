package dialect

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Postgres is PostgreSQL.
const Postgres Dialect = "postgres"

var postgres = database{
	dialect: Postgres,
	title:   "PostgreSQL",
	schemes: []string{"postgres", "postgresql"},

	undoesDDL:           true,
	hasSequences:        true,
	hasSchemas:          true,
	partitionsAreTables: true,
	grantsSchemas:       true,
	stampsRows:          true,

	retype:          "alter column %s type %s",
	tableAliasWord:  "as",
	clockFunction:   "current_timestamp",
	generatedSuffix: " stored",
	dropCascade:     " cascade",
	systemSchemas:   []string{"pg_catalog", "information_schema"},
	usersRoutines: `select proname::text from pg_catalog.pg_proc P
		where provolatile <> 'i' and pronamespace::regnamespace::text not in ('pg_catalog', 'information_schema')
		and (proname like 'dblink%' or not exists (select 1 from pg_catalog.pg_depend where objid = P.oid and deptype = 'e'))`,
	sequenceRight: "usage",
	grantSequencesOf: `do $km$ declare s regclass; begin
  for s in select oid from pg_class where relkind = 'S' and oid in (
    select objid from pg_depend where refobjid = %[1]s::regclass
    union select refobjid from pg_depend where objid in (select oid from pg_attrdef where adrelid = %[1]s::regclass))
  loop execute format('grant usage, update on sequence %%s to %%I', s, %[2]s); end loop;
end $km$`,

	names: nameRules{
		limit:         63,
		foldsTo:       lowerCaseASCII,
		firstSymbols:  "_",
		laterSymbols:  "_$",
		reserved:      reservedWords(postgresReserved),
		systemColumns: []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
	},
	types: typeRules{
		parse:       parsePostgresType,
		nameFor:     postgresNameFor,
		canWiden:    func(Type, Type) bool { return true },
		inWorkTable: postgresWorkType,
		isCustom:    isCustomInPostgres,
		hasWireForm: true,
	},
	text: textRules{refusesZeroByte: true, castSpellsBooleans: true, castTrimsPadding: true},
	numbers: numberRules{
		exactDecimals:   true,
		specialDecimals: true,
		keptScale:       postgresFractionDigits, // it stores 1.50 and 1.5 apart
		outOfRange: func(digits, point int) bool {
			return point > postgresWholeDigits || digits-point > postgresFractionDigits
		},
	},
	times: timeRules{
		years:       yearRange{first: -4712, lastOfDate: 5874897, lastOfTimestamp: 294276},
		hasInfinity: true,
		round:       roundPostgresTime,
	},
}

// The most that a numeric has before and after its point.
const (
	postgresWholeDigits    = 131072
	postgresFractionDigits = 16383
)

const postgresReserved = `ANALYSE ANALYZE ANY ARRAY ASYMMETRIC AUTHORIZATION BINARY BOTH COLLATE COLLATION CONCURRENTLY CURRENT_CATALOG
	CURRENT_ROLE CURRENT_SCHEMA CURRENT_TIME CURRENT_USER DEFERRABLE DO FETCH FREEZE GRANT ILIKE INITIALLY ISNULL
	LATERAL LEADING LIMIT LOCALTIME LOCALTIMESTAMP NOTNULL OFFSET ONLY OVERLAPS PLACING RETURNING SESSION_USER
	SIMILAR SOME SYMMETRIC SYSTEM_USER TABLESAMPLE TRAILING USER VARIADIC VERBOSE WINDOW`

func parsePostgresType(n typeName, malformed error) (Type, error) {
	t := postgresType(n)
	if t.Kind == Other && n.base != "" {
		return t, nil // extensions define arguments of their own
	}
	return t, malformed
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
	// The server cuts a longer value of these two without a word.
	case "NAME":
		return Type{Kind: Other, Length: 63, InBytes: true}
	case `"CHAR"`:
		return Type{Kind: Other, Length: 1, InBytes: true}
	}
	return Type{Kind: Other}
}

func postgresNameFor(t Type) string {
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

func postgresWorkType(t Type) (string, bool) {
	switch t.Base {
	case "SMALLSERIAL":
		return "int2", true
	case "SERIAL":
		return "int4", true
	case "BIGSERIAL":
		return "int8", true
	}
	return "", false
}

// Every PostgreSQL database has these, and arrays of them, besides the types that km gives a kind.
var postgresSpecialTypes = regexp.MustCompile(`^(INTERVAL.*|TIME(TZ| WITH(OUT)? TIME ZONE)?|BIT( VARYING)?|VARBIT|MONEY|XML|` +
	`JSONPATH|INET|CIDR|MACADDR8?|TS(VECTOR|QUERY)|POINT|LINE|LSEG|BOX|PATH|POLYGON|CIRCLE|OID|NAME|PG_LSN|` +
	`(INT[48]|NUM|TS|TSTZ|DATE)(MULTI)?RANGE)$`)

func isCustomInPostgres(t Type) bool {
	elementText, _, _ := strings.Cut(t.Name, "[")
	name, malformed := splitTypeName(elementText)
	element, err := parsePostgresType(name, malformed)
	return err != nil || element.Kind == Other && !postgresSpecialTypes.MatchString(name.base)
}

func roundPostgresTime(_ string, value time.Time, unit time.Duration) time.Time {
	if value.Year() < 2000 {
		return value.Add(-1).Round(unit) // ties go away from its epoch
	}
	return value.Round(unit)
}
