// Package guard measures what steps do to a target, and holds that to the mapping's
// limits. Every query that it asks is in the plan.
package guard

import (
	"context"
	"errors"
	"fmt"

	"km/km/plan"
	"km/km/schema"
)

// Refusal is km's decision not to go on, for the sake of the target.
type Refusal struct {
	Message string
	// ByStep is set where a step's own refuse says so, and no limit.
	ByStep bool
	// Needed is set where a delete would reach rows that another member of the group keeps.
	Needed bool
}

func (r *Refusal) Error() string { return r.Message }

// Refusef returns a *Refusal.
func Refusef(format string, args ...any) error {
	return &Refusal{Message: fmt.Sprintf(format, args...)}
}

// IsLimit reports whether an error is a guard's own refusal.
func IsLimit(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && !refusal.ByStep
}

// IsNeeded reports whether an error is a Refusal with Needed.
func IsNeeded(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Needed
}

// Rows spells a number of rows.
func Rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

// Guard watches over the target of one attempt.
type Guard struct {
	Plan   *plan.Plan
	Limits plan.Limits
	// Live is the target as the dictionary has it; nil while it is missing.
	Live *schema.Table
	// Fellow reports whether a table is another target of the transaction.
	Fellow func(schema.Name) bool
	// Count asks a query for its one number. An error that it is told to ignore gives 0.
	Count func(ctx context.Context, query plan.Statement, ignore ...string) (int64, error)
	// Counts asks a query for its one row of numbers.
	Counts func(ctx context.Context, query plan.Statement) ([]int64, error)
	// HadRows reports whether any of some steps had rows. It is true of none.
	HadRows func(steps []string) bool

	// InWindow is set where a watermark narrows the run.
	InWindow bool

	Tally
}

// Tally is what the steps have done so far. It can be copied, and put back after a rollback.
type Tally struct {
	plan.Totals
	// Touched is set once the target may have changed in a way that the totals do not show.
	Touched bool

	countedRead bool
	countedAll  bool
	inScope     *int64 // before the apply phase, once counted
	replaced    int64  // the deleted rows that left in bulk, for others to take their place
	allowedLoss int64  // what the bulk steps were found to lose, before the first of them
	bulkOut     int64  // by the next step
	bulkIn      int64
}

// Wrote reports whether the target may have changed.
func (t *Tally) Wrote() bool { return t.Touched || t.Inserted+t.Updated+t.Deleted > 0 }

// NoteRead books rows that came from the source.
func (t *Tally) NoteRead(rows int64) {
	if !t.countedAll {
		t.Read, t.countedRead = t.Read+rows, true
	}
}

// NoteAllRead books all the source's rows at once, where the steps will take in only some.
func (t *Tally) NoteAllRead(rows int64) { t.Read, t.countedRead, t.countedAll = rows, true, true }

// NoteInScope spares counting the rows in scope.
func (t *Tally) NoteInScope(rows int64) { t.inScope = &rows }

// RowsInScope returns how many rows the mapping owned before it wrote.
func (g *Guard) RowsInScope(ctx context.Context) (int64, error) {
	if g.inScope == nil {
		rows, err := g.Count(ctx, g.Plan.Guard.CountInScope)
		if err != nil {
			return 0, err
		}
		g.NoteInScope(rows + g.Deleted - g.Inserted)
	}
	return *g.inScope, nil
}

func (g *Guard) rowsRead(ctx context.Context) (int64, error) {
	if !g.countedRead {
		rows, err := g.Count(ctx, g.Plan.Guard.CountSource)
		if err != nil {
			return 0, err
		}
		g.NoteRead(rows)
	}
	return g.Read, nil
}

// IsPartition reports whether a table's rows are part of the target's.
func (g *Guard) IsPartition(table schema.Name) bool {
	return g.Live != nil && table.Among(g.Live.Partitions)
}
