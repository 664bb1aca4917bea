package dialect

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Kind is the family of a type. Between drivers a value travels as the
// canonical text of its kind, shown beside each constant.
type Kind uint8

// The families of types.
const (
	Unknown     Kind = iota // the type of an expression that no database has described yet
	Text                    // UTF-8
	Integer                 // -12
	Decimal                 // -12.50, with no exponent; PostgreSQL also has NaN, Infinity and -Infinity
	Float                   // as AppendFloat writes it
	Boolean                 // 1 or 0
	Date                    // 2024-03-10, as AppendTime writes it; PostgreSQL also has infinity and -infinity
	Timestamp               // 2024-03-10 02:30:00.25, likewise
	TimestampTZ             // 2024-03-10 02:30:00.25+00:00, likewise
	Binary                  // the bytes themselves
	UUID                    // lower-case 8-4-4-4-12
	JSON                    // the document
	Any                     // an SQLite column with no type: a Tag byte, then the text of that kind
	Other                   // whatever the database prints and reads back, such as an array or an interval
	Unsupported             // cannot be carried at all, such as BFILE
)

// The first byte of a value of kind Any.
const (
	TagInteger = 'i'
	TagFloat   = 'f'
	TagText    = 't'
	TagBinary  = 'b'
)

// IsNumber reports whether values of the kind are numbers.
func (k Kind) IsNumber() bool { return k == Integer || k == Decimal || k == Float }

// IsTime reports whether values of the kind are dates or instants.
func (k Kind) IsTime() bool { return k == Date || k == Timestamp || k == TimestampTZ }

// Unscaled is the Scale of a decimal that keeps every digit after the point.
const Unscaled = 1 << 20

// maxScale is the largest that a type may declare, which is PostgreSQL's limit.
const maxScale = 1000

// Type is a column type of one database.
type Type struct {
	Dialect   Dialect
	Name      string // as in DDL
	Base      string // Name in upper case, without its arguments
	Kind      Kind
	Length    int  // Text, Binary: the most it holds, or 0 for no limit
	Precision int  // Decimal: digits, or 0 for no limit; Integer, Float: bits
	Scale     int  // Decimal: digits after the point; times: digits of a second
	InBytes   bool // Length counts bytes, not characters
	Padded    bool // blanks fill it to Length
	Large     bool // an Oracle LOB or LONG, which = cannot compare
	National  bool // NCHAR, NVARCHAR2 or NCLOB
}

func (t Type) String() string { return t.Name }

// MarshalText makes a type appear in JSON as its name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.Name), nil }

// Same reports whether two types differ at most in spelling.
func (t Type) Same(other Type) bool {
	if t.Kind == Other || t.Kind == JSON || t.Kind == Unsupported {
		return t.Base == other.Base
	}
	sameStorage := t.StoredAsText() == other.StoredAsText()
	t.Name, t.Base, other.Name, other.Base = "", "", "", ""
	return sameStorage && t == other
}

// StoredAsText reports whether SQLite keeps this decimal's digits as text.
func (t Type) StoredAsText() bool { return t.Kind == Decimal && t.Base == sqliteExactDecimal }

// typeName is a type's text taken apart: VARCHAR2(20 CHAR) has the base
// VARCHAR2, one number and the unit CHAR.
type typeName struct {
	base    string
	numbers []int
	unit    string
}

func (n typeName) number(i, otherwise int) int {
	if i < len(n.numbers) {
		return n.numbers[i]
	}
	return otherwise
}

// secondDigits is the precision of a time type, which never exceeds what the database keeps.
func (n typeName) secondDigits(otherwise, most int) int { return min(n.number(0, otherwise), most) }

// ParseType reads a type as the database's DDL writes it.
func (d Dialect) ParseType(text string) (Type, error) {
	text = strings.TrimSpace(text)
	name, err := splitTypeName(text)
	var t Type
	switch {
	case d == SQLite:
		// SQLite takes any words as a type, so odd arguments are not an error there.
		t, err = sqliteType(name), nil
	case name.base == "":
		err = errors.New("it is empty")
	case d == Oracle && err == nil:
		t, err = oracleType(name)
	case d == Postgres:
		if t = postgresType(name); t.Kind == Other {
			err = nil // extensions define arguments of their own
		}
	}
	if err != nil {
		return Type{}, fmt.Errorf("%q is not a type of %s: %w", text, d, err)
	}
	t.Dialect, t.Name, t.Base = d, text, name.base
	return t, nil
}

// MustParseType is ParseType for names that are written in Go code.
func (d Dialect) MustParseType(text string) Type {
	t, err := d.ParseType(text)
	if err != nil {
		panic(err)
	}
	return t
}

func splitTypeName(text string) (typeName, error) {
	var name typeName
	var words []string
	var err error
	for rest := strings.ToUpper(text); rest != ""; {
		before, after, opened := strings.Cut(rest, "(")
		words = append(words, strings.Fields(before)...)
		if !opened {
			break
		}
		arguments, tail, closed := strings.Cut(after, ")")
		if !closed {
			err = errors.New("a ) is missing")
		}
		for argument := range strings.SplitSeq(arguments, ",") {
			digits, unit, _ := strings.Cut(strings.TrimSpace(argument), " ")
			if digits == "*" {
				digits = "38"
			}
			n, notNumber := strconv.ParseInt(digits, 10, 32)
			if notNumber != nil {
				err = fmt.Errorf("%q is not a number", digits)
				continue
			}
			// Only a scale, which comes second, can be negative, and it is small.
			if isScale := len(name.numbers) > 0; !isScale && n < 0 || isScale && max(n, -n) > maxScale {
				err = fmt.Errorf("%d is out of range", n)
				continue
			}
			name.numbers, name.unit = append(name.numbers, int(n)), strings.TrimSpace(unit)
		}
		rest = tail
	}
	name.base = strings.Join(words, " ")
	return name, err
}
