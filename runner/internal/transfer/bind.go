package transfer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/sequence"
)

// binder turns fitted rows into the rows of a load: one value for each bind of its statement.
type binder struct {
	load driver.Load
	send func(*driver.Batch) (*driver.Batch, error)

	binds []bind
	// verbatim is how many binds are simply the whole fitted row, so that it can be copied in one piece; or 0.
	verbatim int
	width    int   // of a fitted row
	required []int // the fields that must not be NULL, in order

	batch  *driver.Batch
	values [][]byte
	digits []byte
}

// bind says where one value of a load's row comes from: a field, a sequence, the vanished mark, or else fixed.
type bind struct {
	field    int // or -1
	draw     Draw
	numbers  *sequence.Block
	block    int64 // the size of the last block drawn
	fit      *dialect.Fitter
	vanished bool
	fixed    []byte
}

func (d *Destination) newBinder(load Load, fit *converter) (*binder, error) {
	s := &binder{load: driver.Load{SQL: load.SQL}, batch: driver.NewBatch(), width: fit.width()}
	for _, name := range load.Binds {
		b, column, err := d.bindFor(load, name, fit)
		if err != nil {
			return nil, err
		}
		if b.field >= 0 && b.field < len(fit.fields) && fit.fields[b.field].Required {
			s.required = append(s.required, b.field)
		}
		column.Name = name
		s.binds, s.load.Columns = append(s.binds, b), append(s.load.Columns, column)
	}
	slices.Sort(s.required)
	for s.verbatim < len(s.binds) && s.binds[s.verbatim].field == s.verbatim {
		s.verbatim++
	}
	if s.verbatim < s.width {
		s.verbatim = 0
	}
	s.values = make([][]byte, s.width)
	return s, nil
}

func (d *Destination) bindFor(load Load, name string, fit *converter) (bind, driver.Column, error) {
	b := bind{field: -1}
	if i, found := schema.Find(fit.fields, name, func(f field) string { return f.Bind }); found {
		return bind{field: i}, fit.wanted[i], nil
	}
	if note := slices.Index([]string{plan.ReasonColumn, plan.ValueColumn}, strings.ToUpper(name)); note >= 0 {
		if fit.active {
			b.field = len(fit.fields) + note
		}
		return b, driver.Column{Type: d.Dialect.TextType([]int{plan.ReasonLength, 0}[note])}, nil
	}
	if strings.EqualFold(name, plan.VanishedColumn) {
		return bind{field: -1, vanished: true}, driver.Column{Type: d.Dialect.TextType(1)}, nil
	}
	value, known := load.Value(name)
	if b.draw = load.Sequence(name); b.draw != nil {
		value, b.numbers = driver.Value{Kind: dialect.Integer, Null: true}, &sequence.Block{}
	} else if !known {
		return b, driver.Column{}, fmt.Errorf("the source query has no column for :%s", name)
	}
	column := driver.Column{Type: dialect.Type{Kind: value.Kind, Scale: 9, Precision: 64}}
	if !value.Null {
		b.fixed = append([]byte{}, value.Text...)
	}
	to := d.column(name)
	if to == nil {
		return b, column, nil
	}
	b.fit, column.Type = &dialect.Fitter{From: dialect.Type{Kind: value.Kind}, To: to.Type}, to.Type
	fixed, err := b.fit.Fit(b.fixed)
	if b.fixed = slices.Clone(fixed); err != nil {
		return b, column, fmt.Errorf("%w: %s %w", ErrBadRow, to.Name, err)
	}
	return b, column, nil
}

var vanishedMark = []byte("Y")

func (s *binder) add(ctx context.Context, row driver.Row, vanished bool) error {
	walk, copied := s.width, 0
	if s.batch.Recycle(row); s.verbatim > 0 && len(row) <= driver.Oversized {
		s.batch.Data, walk, copied = append(s.batch.Data, row...), 0, s.verbatim
		if len(s.required) > 0 {
			walk = s.required[len(s.required)-1] + 1
		}
	}
	for i := range walk {
		s.values[i], row = row.Next()
	}
	for _, i := range s.required {
		if s.values[i] == nil {
			return ErrBadRow
		}
	}
	for i := copied; i < len(s.binds); i++ {
		b := &s.binds[i]
		value := b.fixed
		switch {
		case b.field >= 0:
			value = s.values[b.field]
		case b.vanished && vanished:
			value = vanishedMark
		case b.draw != nil:
			var err error
			if value, err = s.nextNumber(ctx, b); err != nil {
				return err
			}
		}
		s.batch.Append(value)
	}
	if s.batch.EndRow(); s.batch.Full() {
		return s.flush()
	}
	return nil
}

func (s *binder) addAll(ctx context.Context, batch *driver.Batch) error {
	for row := range batch.Rows() {
		if err := s.add(ctx, row, false); err != nil {
			return err
		}
	}
	return nil
}

func (s *binder) flush() (err error) {
	if s.batch.Len() > 0 {
		s.batch, err = s.send(s.batch)
	}
	return err
}

// Blocks for rows that pass through km start small and grow, so that few numbers
// are wasted on a small load and few commits on a large one.
const (
	firstBlock   = 16
	largestBlock = 1 << 16
)

func (s *binder) nextNumber(ctx context.Context, b *bind) ([]byte, error) {
	if b.numbers.UsedUp() {
		b.block = min(max(2*b.block, firstBlock), largestBlock)
		var err error
		if b.numbers, err = b.draw(ctx, b.block); err != nil {
			return nil, err
		}
	}
	s.digits = strconv.AppendInt(s.digits[:0], b.numbers.Next(), 10)
	if b.fit == nil {
		return s.digits, nil
	}
	value, err := b.fit.Fit(s.digits)
	if err != nil {
		return nil, fmt.Errorf("the number %s from a sequence %w", s.digits, err)
	}
	return value, nil
}
