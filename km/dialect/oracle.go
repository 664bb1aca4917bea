package dialect

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Oracle is Oracle Database.
const Oracle Dialect = "oracle"

var oracle = database{
	dialect: Oracle,
	title:   "Oracle",
	schemes: []string{"oracle"},

	hasSequences:  true,
	hasSchemas:    true,
	hasLinks:      true,
	samplesTables: true,

	shellSubstitutes: true,

	retype:          "modify %s %s",
	clockFunction:   "sysdate",
	dropSuffix:      " purge",
	errorCodes:      oracleErrorCodes,
	sequenceRight:   "select",
	dropCascade:     " cascade constraints",
	systemSchemas:   []string{"SYS"},
	noRows:          "where 1 = 0",
	lockTable:       "KM_LOCKS",
	oneRowTable:     "DUAL",
	sessionSettings: oracleSessionSettings,
	usersRoutines: `select object_name from all_objects where object_type in ('FUNCTION', 'PACKAGE')
		and owner not in ('SYS', 'SYSTEM', 'XDB', 'MDSYS', 'CTXSYS', 'ORDSYS', 'WMSYS', 'OLAPSYS', 'LBACSYS', 'DVSYS')`,
	existsCodes: []int{955, 1408},

	names: nameRules{limit: 30, foldsTo: upperCase, laterSymbols: "_$#", reserved: reservedWords(oracleReserved)},
	types: typeRules{
		parse:       parseOracleType,
		nameFor:     oracleNameFor,
		canWiden:    oracleCanWiden,
		inWorkTable: oracleWorkType,
		inKey:       oracleKeyType,
		inJoin:      func(t Type) (string, bool) { return oracleLongestText, t.Large && t.Kind == Text },
		fitKey:      fitOracleKey,
		longBases:   []string{"LONG", "LONG RAW"},
	},
	text: textRules{emptyIsNull: true, byteLimit: 4000},
	numbers: numberRules{
		exactDecimals: true,
		outOfRange:    func(_, point int) bool { return point > 126 || point < -129 },
		// It keeps 20 pairs of digits, and the point may split the first pair.
		losesDigits: func(digits, point int) bool { return digits+(point&1) > 40 },
	},
	times: timeRules{years: fourDigitYears, round: roundOracleTime},
}

var oracleSessionSettings = []string{
	// These undo what a client, a logon trigger or the instance may have changed. DDL waits a little for locks,
	// because a session that km has just dropped holds its own until the server has rolled it back.
	`alter session set
  nls_numeric_characters = '.,'
  time_zone = '+00:00'
  nls_date_language = 'AMERICAN'
  nls_calendar = 'GREGORIAN'
  nls_date_format = 'YYYY-MM-DD HH24:MI:SS'
  nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF'
  nls_timestamp_tz_format = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'
  nls_comp = 'BINARY'
  nls_sort = 'BINARY'
  ddl_lock_timeout = 10`,
	// Some services of Autonomous Database write in parallel, after which a transaction cannot touch the table again (ORA-12838).
	"alter session disable parallel dml",
}

var oracleErrorCodes = map[string][]int{
	"not-found": {
		942,   // table or view
		980,   // what a synonym stands for
		1418,  // index
		1432,  // public synonym
		1434,  // private synonym
		2289,  // sequence
		2443,  // constraint
		4043,  // any other object
		4080,  // trigger
		12003, // materialized view
	},
	"exists": {
		955,  // an object of that name
		1408, // an index on those columns
		1430, // column
		2260, // a primary key
		2261, // a key on those columns
		2264, // a constraint of that name
		2275, // such a foreign key
	},
	"duplicate": {1},
	"denied": {
		1031,  // any privilege
		1045,  // CREATE SESSION
		1536,  // the quota on a tablespace is used up
		1950,  // there is no quota on a tablespace
		41900, // a privilege that the message names, in newer versions
	},
}

const oracleReserved = `ACCESS ADD ALTER ANY AUDIT BY CHAR CLUSTER COLUMN_VALUE COMMENT COMPRESS CONNECT CONNECT_BY_ROOT CURRENT
	CURRVAL DATE DBTIMEZONE DECIMAL DELETE DROP EXCLUSIVE FILE FLOAT GRANT IDENTIFIED IMMEDIATE INCREMENT INDEX
	INITIAL INSERT INTEGER LEVEL LOCALTIMESTAMP LOCK LONG MAXEXTENTS MINUS MLSLABEL MODE MODIFY NESTED_TABLE_ID
	NEXTVAL NOAUDIT NOCOMPRESS NOWAIT NUMBER OF OFFLINE ONLINE OPTION PCTFREE PRIOR PRIVILEGES PUBLIC RAW RENAME
	RESOURCE REVOKE ROW ROWID ROWNUM ROWS SESSION SESSIONTIMEZONE SET SHARE SIZE SMALLINT START SUCCESSFUL SYNONYM
	SYSDATE SYSTIMESTAMP TRIGGER UID UPDATE USER VALIDATE VARCHAR VARCHAR2 VIEW WHENEVER`

const oracleLongestText = "VARCHAR2(4000 CHAR)"

func parseOracleType(n typeName, malformed error) (Type, error) {
	if malformed != nil {
		return Type{}, malformed
	}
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

func oracleNameFor(t Type) string {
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

func oracleWorkType(t Type) (string, bool) {
	switch t.Base {
	case "LONG RAW":
		return "BLOB", true
	case "LONG", "XMLTYPE", "SYS.XMLTYPE":
		return "CLOB", true
	}
	return oracleLongestText, t.Kind == Text && !t.Large && t.Length == 0
}

func oracleKeyType(t Type) (string, bool) {
	switch {
	case t.Base == "TIMESTAMP WITH TIME ZONE": // it cannot be in a primary key
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.Scale), true
	case t.Kind == Binary:
		return "RAW(2000)", t.Large
	}
	return "VARCHAR2(1000 CHAR)", t.Large
}

func roundOracleTime(base string, value time.Time, unit time.Duration) time.Time {
	if base == "DATE" {
		return value.Truncate(unit)
	}
	return value.Round(unit)
}

// oracleCanWiden leaves out the changes that need an empty column, such as that to a LOB.
func oracleCanWiden(from, to Type) bool {
	return !to.Large && from.Kind != Float && (from.Kind == to.Kind || to.Kind == Decimal)
}
