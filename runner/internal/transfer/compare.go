package transfer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"km/km/dialect"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/rowdiff"
)

// Differences is how a source differs from its target. It has to be closed.
type Differences struct {
	diff          *rowdiff.Diff
	reading       *reading // set while the rest of the source is still to be read
	to            *Destination
	fit           *converter
	key           []rowdiff.Field
	keepsVanished bool
	onlyKeys      bool
}

// Compare reads the source and the target at the same time. With keepsVanished, a key that only the target has is a difference.
func (d *Destination) Compare(ctx context.Context, source, target Query, keepsVanished bool) (*Differences, error) {
	sourceFit := d.newConverter(source, target.rows.Columns())
	targetFit, sourceLayout, targetLayout, err := alignSides(sourceFit, target.rows.Columns())
	if err != nil {
		return nil, err
	}
	if d.DoubtsAll {
		sourceLayout.Doubt = sourceLayout.Key[0].Index // a row with no key is passed on anyway
	}
	c := &Differences{diff: rowdiff.New(sourceLayout, targetLayout), to: d, fit: sourceFit, key: sourceLayout.Key, keepsVanished: keepsVanished}
	c.reading = d.readBoth(ctx, c.diff, side{source, sourceFit}, side{target, targetFit})
	paused, err := c.reading.untilEndOrPause()
	if !paused && err == nil {
		c.reading, err = nil, c.diff.Match()
	}
	if err != nil {
		return nil, errors.Join(err, c.diff.Close())
	}
	return c, nil
}

// Counts returns the rows that each side has. Stage may read more of the source.
func (c *Differences) Counts() (source, target int64) {
	return c.diff.Source.Count(), c.diff.Target.Count()
}

// None reports whether there is nothing to load.
func (c *Differences) None() bool {
	return c.reading == nil && c.diff.Same() && (!c.keepsVanished || !c.diff.Target.HasMarks())
}

// TakeNotes returns, once each, the values that the source's differing rows have in a column. Stage then leaves those rows out.
func (c *Differences) TakeNotes(column string) ([]string, error) {
	c.onlyKeys = true
	at, found := schema.Find(c.fit.fields, column, func(f field) string { return f.Bind })
	if !found {
		return nil, nil
	}
	notes := map[string]bool{}
	err := c.diff.Source.Marked(func(row driver.Row) error {
		var note []byte
		for range at + 1 {
			note, row = row.Next()
		}
		if note != nil {
			notes[string(note)] = true
		}
		return nil
	})
	return slices.Collect(maps.Keys(notes)), err
}

// Close removes the temporary files.
func (c *Differences) Close() error {
	if c.reading != nil {
		c.reading.abandon()
	}
	return c.diff.Close()
}

// Stage runs the load for the rows that differ and the keys that vanished.
func (c *Differences) Stage(ctx context.Context, load Load) (int64, error) {
	return c.to.write(ctx, load, c.fit, func(ctx context.Context, out *binder) error {
		err := c.passOnRest(ctx, out)
		if err == nil && !c.onlyKeys {
			err = c.diff.Source.Marked(func(changed driver.Row) error { return out.add(ctx, changed, false) })
		}
		if err != nil || !c.keepsVanished {
			return err
		}
		values, row := make([][]byte, out.width), []byte(nil)
		return c.diff.Target.Marked(func(key driver.Row) error {
			for _, f := range c.key {
				values[f.Index], key = key.Next()
			}
			row = row[:0]
			for _, value := range values {
				row = driver.AppendValue(row, value)
			}
			return out.add(ctx, row, true)
		})
	})
}

func (c *Differences) passOnRest(ctx context.Context, out *binder) error {
	if c.reading == nil {
		return nil
	}
	if err := c.reading.resume(func(batch *driver.Batch) error { return out.addAll(ctx, batch) }); err != nil {
		return err
	}
	return c.diff.Match()
}

// alignSides reads the target's columns in the forms that the source's are fitted to, and says where each side has them.
func alignSides(source *converter, columns []driver.Column) (target *converter, sourceLayout, targetLayout rowdiff.Layout, err error) {
	target = &converter{}
	for i, column := range columns {
		k, found := schema.Find(source.fields, column.Name, func(f field) string { return f.Bind })
		if !found {
			return nil, sourceLayout, targetLayout, fmt.Errorf("target_sql has a column %s, and source_sql has none", column.Name)
		}
		current, wire := field{Column: source.fields[k].Column, from: column.Type}, source.wanted[k].Wire
		// The target's values are taken as they are. Only a time that had to be read as text gets its usual form back.
		if current.Type.Kind.IsTime() && column.Type.Kind == dialect.Text {
			current.fit = &dialect.Fitter{From: column.Type, To: current.Type}
		}
		target.add(current, wire)
		var spelled *dialect.Type
		if !wire && current.Type.HasSpellings() {
			spelled = &current.Type
		}
		sourceLayout.Compared = append(sourceLayout.Compared, rowdiff.Field{Index: k, Type: spelled})
		targetLayout.Compared = append(targetLayout.Compared, rowdiff.Field{Index: i, Type: spelled})
		if current.Key {
			sourceLayout.Key = append(sourceLayout.Key, sourceLayout.Compared[i])
			targetLayout.Key = append(targetLayout.Key, targetLayout.Compared[i])
		}
	}
	keys := 0
	for _, f := range source.fields {
		if f.Key {
			keys++
		}
	}
	if keys == 0 || keys != len(targetLayout.Key) {
		err = errors.New("source_sql and target_sql both have to return every column of the key")
	}
	sourceLayout.Width, sourceLayout.Doubt = source.width(), -1
	targetLayout.Width, targetLayout.Doubt = target.width(), -1
	if source.active {
		sourceLayout.Doubt = len(source.fields)
	}
	return target, sourceLayout, targetLayout, err
}
