package transfer

import (
	"errors"
	"fmt"
	"strings"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// ErrBadRow is in the chain of the error for a row that only the staged path could have rejected.
var ErrBadRow = errors.New("a row cannot be loaded")

// converter turns a query's rows into what their destination stores. If any value
// needs fitting, each row gains two: why values did not fit, and their text.
type converter struct {
	fields  []field
	wanted  []driver.Column
	active  bool
	carries bool // a value that does not fit travels on as NULL; otherwise it is an error

	out           driver.Batch
	reason, value []byte
}

// field is one column of a query.
type field struct {
	plan.Column
	from dialect.Type
	fit  *dialect.Fitter // nil where every value is fine as it is
	// note is set for the reason and the text of values that did not fit an earlier copy. They are added to those of this one.
	note *[]byte
}

func findColumn[T any](columns []T, name string, nameOf func(T) string) *T {
	if i, found := schema.Find(columns, name, nameOf); found {
		return &columns[i]
	}
	return nil
}

func (d *Destination) column(name string) *plan.Column {
	return findColumn(d.Columns, name, func(c plan.Column) string { return c.Bind })
}

// newConverter prepares for a source query's columns. compared, if set, describes the target's rows that they will be compared with.
func (d *Destination) newConverter(source Query, compared []driver.Column) *converter {
	f := &converter{carries: d.CarriesMisfits}
	info := d.Conn.Info()
	recodes := info.StoredLength != nil || info.TextIsBytes != source.textIsBytes
	for _, column := range source.rows.Columns() {
		from := column.Type
		current := field{Column: plan.Column{Bind: column.Name, Name: column.Name, Type: from}, from: from}
		wire := false
		if to := d.column(column.Name); to != nil {
			current.Column = *to
			other := findColumn(compared, column.Name, func(c driver.Column) string { return c.Name })
			// Equal decimals of free scale can differ on the wire, and a key has to have one form.
			wire = to.Type.SharesWire(from) && (other == nil || to.Type.SharesWire(other.Type) && (!to.Key || to.Type.Scale != dialect.Unscaled))
			isText := to.Type.Kind == dialect.Text || to.Type.Kind == dialect.JSON || to.Type.Kind == dialect.Other
			if !to.Type.Holds(from) || isText && recodes {
				current.fit = &dialect.Fitter{From: from, To: to.Type, StoredLength: info.StoredLength}
				if to.Ordered && to.Type.Kind.IsTime() && from.Dialect.KeepsTimesAsText() {
					current.fit.From = dialect.Type{Kind: dialect.Text}
				}
				current.fit.To.InBytes = to.Type.InBytes || info.TextIsBytes
			}
		} else if note := f.noteNamed(column.Name); note != nil && d.Columns != nil {
			current.note, current.Bind, current.Type = note, "", d.Dialect.TextType(0)
		} else if from.Kind == dialect.Any && from.Dialect != d.Dialect {
			current.Type = dialect.Type{}
		}
		f.add(current, wire)
	}
	return f
}

func (f *converter) noteNamed(column string) *[]byte {
	return map[string]*[]byte{plan.ReasonColumn: &f.reason, plan.ValueColumn: &f.value}[strings.ToUpper(column)]
}

func (f *converter) add(current field, wire bool) {
	f.fields = append(f.fields, current)
	f.wanted = append(f.wanted, driver.Column{Name: current.Bind, Type: current.Type, Wire: wire})
	f.active = f.active || current.fit != nil || current.note != nil
}

// width is the number of values in a fitted row.
func (f *converter) width() int {
	if f.active {
		return len(f.fields) + 2
	}
	return len(f.fields)
}

// fit returns the fitted rows, in a batch that has to be reset before the next call.
func (f *converter) fit(batch *driver.Batch) (*driver.Batch, error) {
	if !f.active {
		return batch, nil
	}
	for row := range batch.Rows() {
		f.reason, f.value = f.reason[:0], f.value[:0]
		f.out.Recycle(row)
		for i := range f.fields {
			var value []byte
			if value, row = row.Next(); f.fields[i].fit != nil {
				fitted, err := f.fields[i].fit.Fit(value)
				if err != nil {
					f.noteMisfit(&f.fields[i], value, err)
					fitted = nil
				}
				if err != nil && f.fields[i].Decides {
					return nil, fmt.Errorf("%w: %s (%.100s); the mapping joins, filters or groups by that column, "+
						"so km cannot tell which rows it would have fed", ErrBadRow, f.reason, f.value)
				}
				value = fitted
			} else if note := f.fields[i].note; note != nil && value != nil {
				*note = append(appendSeparator(*note), value...)
			}
			f.out.Append(value)
		}
		switch {
		case len(f.reason) == 0:
			f.out.Append(nil)
			f.out.Append(nil)
		case !f.carries:
			return nil, fmt.Errorf("%w: %s (%.100s); km can reject such a row only with flow control, "+
				"the built-in checks, and no dedupe or window still to come", ErrBadRow, f.reason, f.value)
		default:
			f.out.AppendString(fmt.Sprintf("%.*s", plan.ReasonLength, f.reason))
			f.out.Append(f.value)
		}
		f.out.EndRow()
	}
	return &f.out, nil
}

func (f *converter) noteMisfit(bad *field, value []byte, why error) {
	if len(f.reason) > 0 {
		f.reason, f.value = append(f.reason, "; "...), append(f.value, '\n')
	}
	f.reason = fmt.Appendf(f.reason, "%s %s", bad.Name, why)
	start := len(f.value)
	f.value = driver.AppendPrintable(append(f.value, bad.Name+": "...), value, bad.from.Kind)
	if measure := bad.fit.StoredLength; measure != nil {
		if _, storable := measure(f.value[start:]); !storable {
			f.value = append(f.value[:start], strings.Trim(fmt.Sprintf("%+q", string(f.value[start:])), `"`)...)
		}
	}
}

func appendSeparator(note []byte) []byte {
	if len(note) == 0 {
		return note
	}
	return append(note, "; "...)
}
