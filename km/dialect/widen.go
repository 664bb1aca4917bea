package dialect

import "fmt"

// Widened returns the type that holds both t's values and from's, if that is another and the database can change a column of t to it.
func (t Type) Widened(from Type) (Type, bool) {
	if !t.Narrows(from) {
		return t, false
	}
	d, both := t.Dialect, t.spanning(from)
	if both.Kind == Unknown {
		return t, false
	}
	least := d.Convert(both)
	if !d.database().types.canWiden(t, least) { // such as a LOB; the longest text has to do
		least = d.ConvertForJoin(both)
	}
	for _, wide := range []Type{d.Convert(from), least} { // the source's own type reads best
		keepsForm := wide.Kind == least.Kind && (t.Padded || !wide.Padded) && t.National == wide.National
		if keepsForm && !wide.Narrows(t) && t.Narrows(wide) && d.database().types.canWiden(t, wide) {
			return wide, true
		}
	}
	return t, false
}

// spanning returns a type of no database that covers both, or one of kind Unknown where their values are of two families.
func (t Type) spanning(other Type) Type {
	isExact := func(t Type) bool { return t.Kind == Integer || t.Kind == Decimal }
	switch {
	case t.Kind == Text && other.Length == 0:
		return Type{Kind: Text}
	case t.Kind == Text:
		return Type{Kind: Text, Length: max(t.Length, other.Length)}
	case t.Kind == Date:
		return Type{Kind: other.Kind, Scale: other.Scale}
	case t.Kind.IsTime():
		return Type{Kind: t.Kind, Scale: max(t.Scale, other.Scale)}
	case t.Kind == other.Kind && t.Kind != Decimal:
		return Type{Kind: t.Kind, Precision: max(t.Precision, other.Precision)}
	case !isExact(t):
		return Type{}
	case !isExact(other) || !t.isBounded() || !other.isBounded():
		return Type{Kind: Decimal, Scale: Unscaled}
	}
	scale := max(t.Scale, other.Scale, 0)
	return Type{Kind: Decimal, Precision: max(t.wholeDigits(), other.wholeDigits()) + scale, Scale: scale}
}

func (t Type) wholeDigits() int {
	if t.Kind == Integer {
		return integerDigits(t.Precision)
	}
	return t.Precision - t.Scale
}

// Covers reports whether t is other, or what widening that could have given.
func (t Type) Covers(other Type) bool {
	_, wider := other.Widened(t)
	return t.Same(other) || wider && !t.Narrows(other)
}

// AddColumn spells the statement that gives a table a column. All three arguments are SQL.
func (d Dialect) AddColumn(table, column, columnType string) string {
	return fmt.Sprintf("alter table %s add %s %s", table, column, columnType)
}

// WidenColumn spells the statement that changes a column's type.
func (d Dialect) WidenColumn(table, column, columnType string) string {
	return fmt.Sprintf("alter table %s "+d.database().retype, table, column, columnType)
}
