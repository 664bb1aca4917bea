package runner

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
	"km/runner/internal/guard"
	"km/runner/internal/session"
)

// keepErrorTable makes the error table if it is missing. One that no longer fits
// the target is kept whole under another name unless it is empty, and its rows are copied to the new one.
func (t *task) keepErrorTable(ctx context.Context, step *plan.Step, action plan.KeepErrors) error {
	old := t.find(t.plan.Work.Errors)
	if old != nil && takesErrors(old, action.Columns) {
		return nil
	}
	defer t.catalog().Forget(t.plan.OwnConnection(), t.plan.Work.Errors)
	if old == nil {
		_, err := t.execute(ctx, step, action.Statement)
		return err
	}
	own := func(sql string) plan.Statement { return plan.Statement{Connection: t.plan.Connection, SQL: sql} }
	archive, rename, copyRows := t.renewErrorTable(old, action.Columns)
	if err := t.send(ctx, own(rename)); err != nil {
		return err
	}
	if _, err := t.execute(ctx, step, action.Statement); err != nil {
		return err
	}
	kept := archive.SQL(t.plan.OwnConnection().Dialect)
	if rows, err := t.count(ctx, own("select count(*) from "+kept)); err == nil && rows == 0 && t.send(ctx, own("drop table "+kept)) == nil {
		return nil
	}
	t.warnf("the error table had other columns than the target has now, and is kept as %s", archive)
	return t.send(ctx, own(copyRows))
}

func takesErrors(table *schema.Table, columns []schema.Column) bool {
	return !slices.ContainsFunc(columns, func(want schema.Column) bool {
		have := table.Column(want.Name)
		return have == nil || want.Type.Kind != dialect.Unknown && !have.Type.Same(want.Type) ||
			have.Type.HasOtherLimits(want.Type) && want.Type.HasOtherLimits(have.Type)
	})
}

// renewErrorTable returns the old table's new name, and what runs before and behind the CREATE of a new one. copyRows may be empty.
func (t *task) renewErrorTable(old *schema.Table, columns []schema.Column) (archive schema.Name, rename, copyRows string) {
	d, name := t.plan.OwnConnection().Dialect, t.plan.Work.Errors
	archive = schema.Name{Schema: name.Schema, Table: d.Shorten(name.Table, strconv.FormatInt(t.run.runner.newAttemptID(), 10), d.NameLimit())}
	rename = fmt.Sprintf("alter table %s rename to %s", name.SQL(d), d.Quote(archive.Table))
	var common []string
	for _, want := range columns {
		have := old.Column(want.Name)
		if have != nil && want.Type.Kind != dialect.Unknown && !holdsAll(want.Type, have.Type) {
			return archive, rename, "" // a copy could change values, which recycling would then load
		} else if have != nil {
			common = append(common, want.Name)
		}
	}
	list := strings.Join(d.QuoteAll(common), ", ")
	return archive, rename, fmt.Sprintf("insert into %s (%s) select %[2]s from %s", name.SQL(d), list, archive.SQL(d))
}

func holdsAll(t, other dialect.Type) bool {
	return t.Kind == other.Kind && !t.Narrows(other) && (t.Kind != dialect.Other || t.Same(other) && !t.HasOtherLimits(other))
}

// openRejects counts the rows that earlier attempts rejected, where the plan may leave some in the error table.
func (t *task) openRejects(ctx context.Context) (int64, error) {
	query := t.plan.Guard.CountOpenRejects
	if query.SQL == "" {
		return 0, nil
	}
	return t.count(ctx, query, string(driver.NotFound))
}

func (t *task) noteOpenRejects(ctx context.Context) (err error) {
	if t.result.OpenRejects, err = t.openRejects(ctx); t.result.OpenRejects > 0 {
		t.warnf("%s still holds %s that an earlier run rejected and this one did not read; `km rejects %s` shows why, and --drop gives up",
			t.plan.Work.Errors, guard.Rows(t.result.OpenRejects), t.plan.Name)
	}
	return err
}

// DropRejects runs the statements that delete a mapping's errors in one transaction, and returns the rows of the first.
// It takes the target's lock, since a run reads its own errors to tell which rows it may load.
func (r *Runner) DropRejects(ctx context.Context, p *plan.Plan, statements ...string) (dropped int64, err error) {
	sessions := session.NewSet(r.pool, false)
	defer func() {
		tidy, cancel := session.Graceful(ctx)
		defer cancel()
		sessions.Rollback(tidy)
		sessions.Release(tidy)
	}()
	t := newTask(&run{runner: r}, sessions, p)
	if err := t.lock(ctx, ""); err != nil {
		return 0, err
	}
	if err := sessions.Begin(ctx); err != nil {
		return 0, err
	}
	for i, sql := range statements {
		rows, err := t.ignoring(ctx, []string{string(driver.NotFound)}, func() (int64, error) { // a user's CKM may keep no counts
			return sessions.Main.Exec(ctx, driver.Statement{SQL: sql})
		})
		if err != nil {
			return 0, err
		} else if i == 0 {
			dropped = rows
		}
	}
	return dropped, sessions.Commit(ctx)
}
