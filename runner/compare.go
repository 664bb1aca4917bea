package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/rowdiff"
)

// comparison is how a source differs from its target.
type comparison struct {
	*rowdiff.Diff
	fit     *fitter
	key     []rowdiff.Field
	elapsed time.Duration // what looking ahead took
}

// compare reads the source and the target at the same time.
func (j *job) compare(ctx context.Context, step *plan.Step, source query) (*comparison, error) {
	target, err := j.openQuery(ctx, j.home, step, step.TargetSQL, step.Connection)
	if err != nil {
		return nil, err
	}
	defer target.rows.Close()
	sourceFit := j.newFitter(step, source.rows.Columns(), target.rows.Columns())
	targetFit, sourceLayout, targetLayout, err := alignSides(sourceFit, target.rows.Columns())
	if err != nil {
		return nil, err
	}
	diff := rowdiff.New(sourceLayout, targetLayout)
	both, reading := errgroup.WithContext(ctx)
	both.Go(func() error { return target.read(reading, targetFit, diff.Target.Add) })
	both.Go(func() error {
		return source.read(reading, sourceFit, func(batch *driver.Batch) error {
			j.Observe(Event{Mapping: j.plan.Name, Step: step.Name, Rows: diff.Source.Count() + int64(batch.Len()), Expected: j.expected})
			return diff.Source.Add(batch)
		})
	})
	if err = both.Wait(); err == nil {
		err = diff.Match()
	}
	if err != nil {
		return nil, errors.Join(err, diff.Close())
	}
	j.noteRead(step, diff.Source.Count())
	if step.Builtin {
		j.inScope = new(diff.Target.Count())
	}
	return &comparison{Diff: diff, fit: sourceFit, key: sourceLayout.Key}, nil
}

// stageDifferences runs the step's statement for the rows that differ and the keys that vanished.
func (j *job) stageDifferences(ctx context.Context, step *plan.Step) (int64, error) {
	defer j.dropComparison()
	c := j.comparison
	return j.write(ctx, step, c.fit, func(ctx context.Context, out *shaper) error {
		err := c.Source.Marked(func(changed driver.Row) error { return out.add(ctx, changed, false) })
		if err != nil || !step.KeepsVanished {
			return err
		}
		values, row := make([][]byte, out.width), []byte(nil)
		return c.Target.Marked(func(key driver.Row) error {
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

func (j *job) dropComparison() {
	if j.comparison != nil {
		if err := j.comparison.Close(); err != nil {
			j.warnf("removing a temporary file: %s", err)
		}
		j.comparison = nil
	}
}

// alignSides reads the target's columns in the forms that the source's are fitted to, and says where each side has them.
func alignSides(source *fitter, columns []driver.Column) (target *fitter, sourceLayout, targetLayout rowdiff.Layout, err error) {
	target = &fitter{}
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
			sourceLayout.Key, targetLayout.Key = append(sourceLayout.Key, sourceLayout.Compared[i]), append(targetLayout.Key, targetLayout.Compared[i])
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
