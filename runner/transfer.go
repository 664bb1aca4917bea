package runner

import (
	"context"
	"errors"
	"slices"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/session"
	"km/runner/internal/transfer"
)

// transfer runs a statement for the rows of a source query.
func (t *task) transfer(ctx context.Context, step *plan.Step, action plan.Transfer) (written int64, err error) {
	load, err := t.loadOf(step, action.Load)
	if err != nil {
		return 0, err
	}
	destination := t.destination(step, action.Source)
	destination.Dialect = t.plan.Connections[action.Load.Connection].Dialect
	if destination.Conn, err = t.connFor(ctx, action.Load); err != nil {
		return 0, err
	}
	destination.ReadsFirst = destination.ReadsFirst || t.mayReadOwnWrites(action)
	err = t.fromSource(ctx, step, action.Source, func(source transfer.Query) error {
		var read int64
		read, written, err = destination.Copy(ctx, source, load)
		t.noteRead(step, read)
		return err
	})
	return written, err
}

// mayReadOwnWrites reports whether a query could meet the rows that are written for it, as it does on one connection to a file.
// The rows of a mapping's source go to a work table or an empty target.
func (t *task) mayReadOwnWrites(action plan.Transfer) bool {
	from, to := t.plan.Connections[action.Source.Connection], t.plan.Connections[action.Load.Connection]
	return to.Dialect.OneWriter() && session.Database(from) == session.Database(to) && action.Source.Columns == nil
}

// compare reads the source and the target side by side, and returns the source's rows.
func (t *task) compare(ctx context.Context, step *plan.Step, action plan.Compare) (int64, error) {
	destination := t.destination(step, action.Source)
	open, err := t.openRejects(ctx)
	if err != nil {
		return 0, err
	}
	destination.DoubtsAll = open > 0 // an error leaves when its row is staged, even if that is now as the target has it
	if err := t.compareSides(ctx, step, destination, action.Source, action.Target, action.KeepsVanished); err != nil {
		return 0, err
	}
	read, inTarget := t.differences.Counts()
	t.marks.target.rows = inTarget
	if t.noteRead(step, read); action.CountsScope {
		t.guard.NoteInScope(inTarget)
	}
	t.idle = action.Decides && t.differences.None()
	return read, nil
}

func (t *task) compareSides(
	ctx context.Context, step *plan.Step, destination *transfer.Destination, from plan.Source, to plan.Statement, keepsVanished bool,
) error {
	return t.fromSource(ctx, step, from, func(source transfer.Query) error {
		target, err := t.openQuery(ctx, t.sessions.Main, step, to)
		if err != nil {
			return err
		}
		defer target.Close()
		destination.KeysAreUnique, destination.MayPause = t.keysAreUnique(step), t.mayPause(step, from)
		t.differences, err = destination.Compare(ctx, source, target, keepsVanished)
		return err
	})
}

// keysAreUnique reports whether no key can repeat in what a step compares. Among keys alone, one that the source repeats does no harm.
func (t *task) keysAreUnique(step *plan.Step) bool {
	live := t.guard.Live
	inTarget := live != nil && live.IsUniqueAsRead(t.plan.Key, t.plan.Target.Only)
	if compare, comparesRows := step.Action.(plan.Compare); comparesRows {
		return inTarget && compare.ReadsPlainly && compare.CountsScope && t.known&plan.SourceKey != 0
	}
	return inTarget || t.plan.Marks != nil && !t.isInDoubt()
}

// mayPause reports whether a step compares whole rows, and the source's connection is free until they are staged.
func (t *task) mayPause(step *plan.Step, from plan.Source) bool {
	source := t.plan.Connections[from.Connection]
	compare, comparesRows := step.Action.(plan.Compare)
	if !comparesRows || !compare.Decides || source.Dialect.OneWriter() || t.readsInTransaction(from) {
		return false
	}
	return !t.plan.Has(func(s *plan.Step) bool {
		_, transfers := s.Action.(plan.Transfer)
		return transfers && s.When.Path != plan.Direct && s.When.Fits(t.known)
	})
}

// stage runs a statement for the differences that the step before has found.
func (t *task) stage(ctx context.Context, step *plan.Step, action plan.Stage) (int64, error) {
	defer t.dropDifferences()
	if t.differences == nil || t.idle {
		return 0, nil
	}
	load, err := t.loadOf(step, action.Statement)
	if err != nil {
		return 0, err
	}
	before, _ := t.differences.Counts()
	rows, err := t.differences.Stage(ctx, load)
	if read, _ := t.differences.Counts(); err == nil {
		t.guard.NoteRead(read - before)
	}
	return rows, err
}

func (t *task) dropDifferences() {
	if t.differences != nil {
		if err := t.differences.Close(); err != nil {
			t.warnf("removing a temporary file: %s", err)
		}
		t.differences = nil
	}
}

func (t *task) destination(step *plan.Step, source plan.Source) *transfer.Destination {
	return &transfer.Destination{
		Conn: t.sessions.Main, Dialect: t.plan.OwnConnection().Dialect, Columns: source.Columns, CarriesMisfits: source.CarriesMisfits,
		ReadsFirst: t.readsInTransaction(source) && !t.plan.OwnConnection().Dialect.OneWriter(),
		Progress:   func(rows int64) { t.observe(Event{Step: step.Name, Rows: rows, Expected: t.expected}) },
	}
}

func (t *task) loadOf(step *plan.Step, sql plan.Statement) (transfer.Load, error) {
	statement, err := t.fill(step, sql)
	value := func(bind string) (driver.Value, bool) { return t.value(step, bind) }
	if step.Phase == plan.Apply && t.plan.OwnConnection().Dialect.OneWriter() && slices.ContainsFunc(sql.Binds, t.drawsFromOwnFile) {
		err = errors.New("on a database with one writer, a step of the apply phase cannot draw numbers row by row; use insert … select")
	}
	return transfer.Load{SQL: statement.SQL, Binds: sql.Binds, Value: value, Sequence: t.drawer}, err
}

// readsInTransaction reports whether a query has to see rows that are not committed yet.
func (t *task) readsInTransaction(source plan.Source) bool {
	beside := session.Dictionary(t.plan.Connections[source.Connection]) == session.Dictionary(t.plan.OwnConnection())
	return (t.plan.Late || t.isProcedure() || t.plan.Preview != nil && source.ReadsWork) && t.sessions.InTransaction() && beside
}

// fromSource begins a source's query, for as long as use takes.
func (t *task) fromSource(ctx context.Context, step *plan.Step, source plan.Source, use func(transfer.Query) error) error {
	connect := t.sessions.Source
	if source.ReadsWork {
		connect = t.sessions.Reader
	}
	if t.readsInTransaction(source) {
		connect = func(context.Context, plan.Connection) (driver.Source, error) { return t.sessions.Main, nil }
	}
	from, err := connect(ctx, t.plan.Connections[source.Connection])
	if err != nil {
		return err
	}
	read := func() error {
		query, err := t.openQuery(ctx, from, step, source.Statement)
		if err != nil {
			return err
		}
		defer query.Close()
		return use(query)
	}
	writer, err := t.connFor(ctx, step.Main())
	if err != nil {
		return err
	}
	if from == driver.Source(writer) && (writer != t.sessions.Main || !t.sessions.InTransaction()) {
		// A connection that is reading cannot wait to become the one writer, so it becomes that first.
		return session.InTransaction(ctx, writer, read)
	}
	return read()
}

func (t *task) openQuery(ctx context.Context, from driver.Source, step *plan.Step, sql plan.Statement) (transfer.Query, error) {
	statement, err := t.fill(step, sql)
	if conn, ok := from.(driver.Conn); err == nil && ok && conn != t.sessions.Main {
		err = conn.Label(ctx, t.plan.Name, step.Name)
	}
	if err != nil {
		return transfer.Query{}, &transfer.QueryError{SQL: sql.SQL, Err: err}
	}
	return transfer.Open(ctx, from, statement, sql.SQL)
}
