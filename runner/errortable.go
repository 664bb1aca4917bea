package runner

import (
	"context"
	"fmt"
	"slices"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// keepErrorTable makes the error table if it is missing. One that no longer fits
// the target is kept whole under another name, and its rows are copied to the new one.
func (j *job) keepErrorTable(ctx context.Context, step *plan.Step) error {
	d, name := j.dialect(), j.plan.Work.Errors
	old := j.table(step.Connection, name)
	if j.purpose == previewing {
		old = nil
	}
	outdated := func(want schema.Column) bool {
		have := old.Column(want.Name)
		return have == nil || want.Type.Kind != dialect.Unknown && !have.Type.Same(want.Type)
	}
	if old != nil && !slices.ContainsFunc(step.Keeps, outdated) {
		return nil
	}
	defer j.catalog.forget(dictionaryOf(j.plan.Home()), name)
	exec := func(sql string) error {
		_, err := j.home.Exec(ctx, driver.Statement{SQL: sql})
		return err
	}
	if old == nil {
		return exec(step.SQL)
	}
	archive := schema.Name{Schema: name.Schema, Table: d.Shorten(name.Table, j.attempt, d.NameLimit())}
	if err := exec(fmt.Sprintf("alter table %s rename to %s", name.SQL(d), d.Quote(archive.Table))); err != nil {
		return err
	}
	j.warnf("the error table had other columns than the target has now, and is kept as %s", archive)
	if err := exec(step.SQL); err != nil {
		return err
	}
	var common []string
	for _, want := range step.Keeps {
		have := old.Column(want.Name)
		if have != nil && want.Type.Kind != dialect.Unknown && (have.Type.Kind != want.Type.Kind || want.Type.Narrows(have.Type)) {
			return nil // a copy could change values, which recycling would then load
		} else if have != nil {
			common = append(common, want.Name)
		}
	}
	return exec(fmt.Sprintf("insert into %s (%s) select %[2]s from %s", name.SQL(d), j.columnList(common, "", ", "), archive.SQL(d)))
}
