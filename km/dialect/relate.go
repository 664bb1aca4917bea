package dialect

import (
	"regexp"
	"slices"
	"strings"
)

// Holds reports whether every value of from is a value of t as it stands, so
// that nothing needs checking or rounding on the way. A column whose type
// is not enforced promises nothing.
func (t Type) Holds(from Type) bool {
	if t.Dialect != from.Dialect || t.Kind == Unknown || from.IsStagedAsLOB() {
		return false
	}
	if t.isUnenforced() {
		return t.Kind == Any
	}
	sameForm := t.Kind == from.Kind && t.Padded == from.Padded && t.National == from.National
	return (sameForm || t.Kind == Decimal && from.Kind == Integer) && !t.Narrows(from) &&
		(t.Kind != Other && t.Kind != JSON || strings.EqualFold(t.Name, from.Name))
}

// KeepsAsKey reports whether two columns of a database that enforces no type are declared alike, and have one spelling for each value.
func (t Type) KeepsAsKey(from Type) bool {
	return t.isUnenforced() && t.Same(from) && (t.Kind == Integer || t.Kind == Text && !t.Padded)
}

// ComparesWith reports whether the database itself can tell that a value of another column is already in one of this type.
func (t Type) ComparesWith(from Type) bool {
	return !t.Large && (t.Holds(from) || t.isUnenforced() && t.Same(from))
}

func (t Type) isUnenforced() bool { return t.Dialect.database().types.unenforced }

// SharesWire reports whether values of from may travel to t in the database's
// own binary form, which saves converting them to text and back.
func (t Type) SharesWire(from Type) bool {
	fixedForm := t.Kind.IsNumber() || t.Kind.IsTime() || t.Kind == Boolean || t.Kind == UUID
	return t.Dialect.database().types.hasWireForm && fixedForm && t.Holds(from)
}

// Narrows reports whether from is declared to hold values that t would round or reject.
func (t Type) Narrows(from Type) bool {
	switch {
	case t.Kind == from.Kind && (t.Kind == Text || t.Kind == Binary):
		longest := from.Length
		if t.InBytes && !from.InBytes {
			longest *= 4
		}
		return t.Length > 0 && (from.Length == 0 || longest > t.Length)
	case t.Kind == Date && t.Dialect.database().times.keptAsWritten:
		return false
	case t.Kind.IsTime() && from.Kind.IsTime():
		return t.Scale < from.Scale || t.Kind == Date && from.Kind != Date
	case t.Kind.IsNumber() && from.Kind.IsNumber():
		return t.narrowsNumber(from)
	}
	return false
}

func (t Type) narrowsNumber(from Type) bool {
	switch {
	case t.Kind == from.Kind && t.Kind != Decimal:
		return t.Precision < from.Precision
	case t.Kind == Decimal && t.Scale == Unscaled:
		return t.Precision > 0 && (from.Precision == 0 || from.Precision > t.Precision)
	case from.Kind == Float || from.Scale == Unscaled:
		return true
	}
	whole, fraction := from.Precision-from.Scale, from.Scale
	if from.Kind == Integer {
		whole = integerDigits(from.Precision)
	}
	switch t.Kind {
	case Integer:
		return fraction > 0 || whole >= integerDigits(t.Precision)
	case Float:
		return whole+fraction > map[int]int{32: 6, 64: 15}[t.Precision]
	}
	return fraction > t.Scale || whole > t.Precision-t.Scale
}

// IsLong reports whether the type is one that no SQL expression can take.
func (t Type) IsLong() bool { return slices.Contains(t.Dialect.database().types.longBases, t.Base) }

// IsStagedAsLOB reports whether a work table has a LOB in place of the type.
func (t Type) IsStagedAsLOB() bool { return t.Large && t.Storable() != t }

// Accepts reports whether km can convert values of from to t at all.
func (t Type) Accepts(from Type) bool {
	loose := func(k Kind) bool { return k == Unknown || k == Text || k == Any }
	switch {
	case t.Kind == Unsupported || from.Kind == Unsupported:
		return false
	case loose(t.Kind) || loose(from.Kind):
		return true
	case t.Kind == Other || from.Kind == Other:
		return t.isUnenforced() || from.isUnenforced() || t.Kind == from.Kind && t.Dialect == from.Dialect
	case t.Kind.IsNumber() || t.Kind == Boolean:
		return from.Kind.IsNumber() || from.Kind == Boolean
	case t.Kind.IsTime():
		return from.Kind.IsTime()
	}
	return t.Kind == from.Kind
}

// ComparesExactly reports whether two values of t are equal in the database
// exactly when Comparable gives the same bytes for both.
func (t Type) ComparesExactly() bool {
	switch t.Kind {
	case Text, Binary:
		return !t.Large
	case Integer, Decimal, Boolean, Date, Timestamp, TimestampTZ, UUID:
		return true
	}
	return false
}

// CanBeSorted is false of the types that ORDER BY may refuse.
func (t Type) CanBeSorted() bool {
	return !t.Large && t.Kind != JSON && t.Kind != Unsupported && (t.Kind != Other || t.isUnenforced())
}

// HasSpellings reports whether Comparable can change a value of t.
func (t Type) HasSpellings() bool {
	return t.Padded || t.Kind == Decimal && !t.StoredAsText()
}

// Comparable cuts from a canonical value what the database ignores when it
// compares: the padding of a CHAR, and the zeros that end a fraction.
func (t Type) Comparable(value []byte) []byte {
	switch {
	case !t.HasSpellings():
		return value
	case t.Padded:
		return trimRight(value, ' ')
	}
	return trimFraction(value)
}

func trimRight(value []byte, c byte) []byte {
	for len(value) > 0 && value[len(value)-1] == c {
		value = value[:len(value)-1]
	}
	return value
}

// NamesObjects reports whether a value refers to an object in the dictionary, and so changes when that is renamed.
func (t Type) NamesObjects() bool { return t.Kind == Other && objectReference.MatchString(t.Base) }

var objectReference = regexp.MustCompile(`^(REG(CLASS|COLLATION|CONFIG|DICTIONARY|NAMESPACE|OPER|OPERATOR|PROC|PROCEDURE|ROLE|TYPE)|ACLITEM)\b`)
