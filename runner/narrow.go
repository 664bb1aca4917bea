package runner

import (
	"context"
	"fmt"
	"strings"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/session"
	"km/runner/internal/state"
	"km/runner/internal/transfer"
)

// marking is a task's part in reading only what changed.
type marking struct {
	// last is what the run goes by, if it is narrowed, and next what its success leaves.
	last, next                   *state.Marks
	lastWatermark, nextWatermark *state.Watermark
	highest                      *state.Watermark // of the source, before its rows were read

	draft          *state.Marks // next, as far as it is known before the apply phase
	source, target tally
	known          []int64 // the answer to Marks.Known, while the work table stays as it is
}

// tally counts a table's rows, and those that were written since its mark.
type tally struct{ rows, changed int64 }

const whyAsked = "--full asks for it"

func (t *task) isNarrowed() bool { return t.known&plan.Narrowed != 0 }

func (t *task) isInDoubt() bool { return t.known&plan.InDoubt != 0 }

func (t *task) readWhole(why string) { t.result.Reading = &Reading{Way: InFull, Why: why} }

func (t *task) narrow(way Way, format string, args ...any) {
	t.known |= plan.Narrowed
	t.result.Reading = &Reading{Way: way, Why: fmt.Sprintf(format, args...)}
}

func (t *task) readingWithMark() *Reading {
	if t.result.Reading == nil {
		return nil
	}
	reading := *t.result.Reading
	if next := t.marks.next; next != nil {
		reading.Mark = fmt.Sprintf("transaction %d of the source, and %d of the target", next.Source.Transaction, next.Target.Transaction)
	} else if next := t.marks.nextWatermark; next != nil {
		reading.Mark = next.Value
	}
	return &reading
}

// fetchFromSource asks one of the source's queries for its one row, on the connection that will read its rows.
func (t *task) fetchFromSource(ctx context.Context, query plan.Statement) ([]driver.Value, error) {
	conn, err := t.sourceConn(ctx, query.Connection)
	if err != nil {
		return nil, err
	}
	return t.oneRow(ctx, conn, query)
}

func (t *task) sourceConn(ctx context.Context, name string) (driver.Conn, error) {
	c := t.plan.Connections[name]
	source, err := t.sessions.Source(ctx, c)
	if err != nil {
		return nil, err
	}
	return session.AsConn(c, source)
}

func (t *task) oneRow(ctx context.Context, conn driver.Conn, query plan.Statement) ([]driver.Value, error) {
	statement, err := t.fill(nil, query)
	if err != nil {
		return nil, err
	}
	found, err := conn.Fetch(ctx, statement, 1)
	if err != nil {
		return nil, &transfer.QueryError{SQL: query.SQL, Err: err}
	}
	return found.Rows[0], nil
}

// compareKeys keeps the keys that vanished for the next step, and returns at how many places unchanged source rows have to be read.
func (t *task) compareKeys(ctx context.Context, step *plan.Step, action plan.CompareKeys) (int64, error) {
	if needed, err := t.needsKeys(ctx); err != nil || !needed {
		return 0, err
	}
	t.marks.known = nil
	if err := t.compareSides(ctx, step, t.destination(step, action.Source), action.Source, action.Target, action.KeepsVanished); err != nil {
		return 0, err
	}
	inSource, inTarget := t.differences.Counts()
	t.guard.NoteAllRead(inSource)
	t.guard.NoteInScope(inTarget)
	places, err := t.differences.TakeNotes(plan.PlaceColumn)
	t.set[plan.MissedRows] = driver.Text(`{"` + strings.Join(places, `","`) + `"}`)
	return int64(len(places)), err
}
