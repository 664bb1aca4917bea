package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/guard"
	"km/runner/internal/state"
)

// A step that commits can leave the target's old rows in another table alone. Such a table is
// noted as spared before the step runs, and until the task has succeeded nothing clears it.

// clears reports whether the plan may take rows from a table. A procedure may, from any.
func (t *task) clears(table schema.Name) bool {
	return t.plan.Has(func(s *plan.Step) bool { return s.Effect.Opaque || table.Among(s.Effect.Clears) })
}

func (t *task) setSpared(ctx context.Context, tables []schema.Name) error {
	if slices.Equal(tables, t.claimed.Spared) {
		return nil
	}
	claim := t.claimed
	claim.Spared = tables
	return t.store.SaveSpared(ctx, t.sessions.Main, claim)
}

// spareOnly takes back a note that has turned out to be needless. If that fails, too much is spared, which does no harm.
func (t *task) spareOnly(ctx context.Context, tables []schema.Name) {
	if t.setSpared(ctx, tables) == nil {
		t.claimed.Spared = tables
	}
}

// sparing returns the spared tables, with those among some shelters that the plan would clear.
func (t *task) sparing(shelters []plan.Shelter) []schema.Name {
	tables := slices.Clone(t.claimed.Spared)
	for _, shelter := range shelters {
		if t.clears(shelter.Table) && !shelter.Table.Among(tables) {
			tables = append(tables, shelter.Table)
		}
	}
	return tables
}

// withoutOwn returns the spared tables that another mapping of the target has left.
func (t *task) withoutOwn() []schema.Name {
	return slices.DeleteFunc(slices.Clone(t.claimed.Spared), t.clears)
}

// checkSpared stops a run that could clear what an earlier one has spared, and forgets the tables that are empty by now.
func (t *task) checkSpared(ctx context.Context) error {
	if err := t.refuseToClear(ctx, t.claimed.Spared); err != nil {
		return err
	}
	others := t.withoutOwn()
	err := t.setSpared(ctx, others)
	t.claimed.Spared = others
	return err
}

// foreseeSpared is checkSpared for a preview, whose login may not see km's own tables.
func (t *task) foreseeSpared(ctx context.Context) error {
	claim, _ := state.In(t.plan.OwnConnection()).FindClaim(ctx, t.sessions.Main, t.plan.Work.PastErrors.Table)
	return t.noteRefusal(t.refuseToClear(ctx, claim.Spared))
}

func (t *task) refuseToClear(ctx context.Context, spared []schema.Name) error {
	for _, table := range spared {
		if !t.clears(table) {
			continue
		}
		if holds, err := t.holdsRows(ctx, table); err != nil {
			return err
		} else if holds {
			return guard.Refusef("an earlier run failed behind a step that commits, and %s may hold the only copy of the old rows of %s, "+
				"which this run could clear; put back the rows that you need, then drop or empty %[1]s, and run again", table, t.result.Target)
		}
	}
	return nil
}

// holdsRows takes a table that the plan has no count for to have rows, if it exists.
func (t *task) holdsRows(ctx context.Context, table schema.Name) (bool, error) {
	for _, step := range t.plan.Steps {
		for _, shelter := range cmp.Or(step.Effect.Commit, &plan.Commit{}).Shelters {
			if shelter.Table.MayBe(table) {
				rows, err := t.count(ctx, shelter.Count, string(driver.NotFound))
				return rows > 0, err
			}
		}
	}
	err := t.describe(ctx, t.plan.Connection, []schema.Name{table})
	return t.find(table) != nil, err
}

// mustSpare reports whether a cleanup step may clear a spared table, or a partition that no step has taken out of the target.
func (t *task) mustSpare(step *plan.Step) bool {
	if step.Effect.Opaque && (len(t.claimed.Spared) > 0 || t.movedUnseen && !t.succeeded) {
		t.warnf("%s: step %q was left out, since km cannot tell whether it would clear the old rows", step.Phase, step.Name)
		return true
	}
	return slices.ContainsFunc(step.Effect.Clears, func(table schema.Name) bool {
		detached := slices.ContainsFunc(t.shelters, func(s plan.Shelter) bool { return s.Table.MayBe(table) })
		return table.Among(t.claimed.Spared) || t.guard.IsPartition(table) && !detached
	})
}

// describeDamage adds to a failure's message what a step that commits has left behind.
func (t *task) describeDamage(ctx context.Context) {
	r := t.result
	if !t.moved || t.succeeded || r.Error == "" {
		return
	}
	now, places := "km could not look at "+r.Target+" afterwards", []string{}
	if t.sessions.Works() {
		switch rows, err := t.count(ctx, t.plan.Guard.CountAll); {
		case driver.KindOf(err) == driver.NotFound:
			now = r.Target + " does not exist now"
		case err == nil:
			now = r.Target + " has " + guard.Rows(rows) + " now"
		}
	}
	for _, shelter := range t.shelters {
		place := shelter.Table.String()
		if t.sessions.Works() {
			rows, err := t.count(ctx, shelter.Count, string(driver.NotFound))
			if err == nil && rows == 0 {
				continue
			} else if err == nil {
				place += " (" + guard.Rows(rows) + ")"
			}
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) > 0 {
		now += ". Its old rows may be only in " + strings.Join(places, " or ") + ", which km has kept"
	}
	r.Err = fmt.Errorf("%w\n%s", cmp.Or(r.Err, errors.New(r.Error)), now+".")
	r.Error = r.Err.Error()
}
