package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"km/km/plan"
)

// tense says whether a loss can still be prevented.
type tense bool

const (
	wouldHappen tense = false
	hasHappened tense = true
)

// loss is what counts against the delete limit: rows that left in bulk only as far as no others took their place.
func (g *Guard) loss(stillToLeave, stillToCome int64) int64 {
	replaced := g.replaced
	if g.Limits.Reload {
		replaced = g.Deleted
	}
	return g.Deleted - replaced + max(0, replaced+stillToLeave-g.Inserted-stillToCome)
}

// CheckLoss holds what the steps really deleted and updated to the limits, before the commit.
func (g *Guard) CheckLoss(ctx context.Context) error {
	return cmp.Or(g.checkMayDelete(g.Deleted), g.checkDeletes(ctx, g.loss(0, 0), g.Limits.Reload || g.replaced > 0, wouldHappen),
		g.checkUpdates(ctx, g.Updated))
}

// CheckCommittedLoss is CheckLoss where a rollback would no longer bring the rows back.
func (g *Guard) CheckCommittedLoss(ctx context.Context) error {
	return g.checkDeletes(ctx, g.loss(0, 0), true, hasHappened)
}

// CheckLaterDeletes holds to the limits what was deleted behind the removal in bulk, with what that was found to lose.
func (g *Guard) CheckLaterDeletes(ctx context.Context) error {
	later := g.Deleted - g.replaced
	if later == 0 {
		return nil
	}
	return cmp.Or(g.checkMayDelete(later), g.checkDeletes(ctx, later+g.allowedLoss, false, wouldHappen))
}

// checkMayDelete refuses any deletes at all, where km cannot tell what they reach.
func (g *Guard) checkMayDelete(rows int64) error {
	switch {
	case rows == 0:
	case g.Limits.NeedsScope:
		return Refusef("the run would delete %s, and %s; "+
			"say which target rows it owns with scope: CONDITION, or scope: all", Rows(rows), g.Limits.WhyScope())
	case g.Live != nil && g.Live.View && !g.Limits.AllowCascade && g.Plan.Has(func(s *plan.Step) bool { return s.Effect.MayCascade() }):
		return Refusef("the run would delete %s through a view, and km cannot see where that cascades to; %s", Rows(rows), cascadeRemedy)
	}
	return nil
}

func (g *Guard) checkDeletes(ctx context.Context, rows int64, isNet bool, tense tense) error {
	passed, err := g.firstPassed(ctx, g.Limits.OnDeletes(), rows, g.RowsInScope)
	if passed == nil || err != nil {
		return err
	}
	total, err := g.RowsInScope(ctx)
	if err != nil {
		return err
	}
	deed := "would delete"
	if tense == hasHappened {
		deed = "has lost"
	} else if isNet {
		deed = "would lose"
	}
	share := (rows*100 + total - 1) / max(total, 1)
	return Refusef("the run %s %d of %s (%d%%), %s; if that is right, run it with --max-deletes %d%%, or set max_deletes in the mapping",
		deed, rows, Rows(total), share, passed.Why, min(share, 100))
}

// CheckRejects holds the rejected rows to their limit, before anything is applied.
func (g *Guard) CheckRejects(ctx context.Context) error { return g.checkRejects(ctx, g.Limits.Reload) }

func (g *Guard) checkRejects(ctx context.Context, replaces bool) error {
	if g.Rejected == 0 || g.Plan.Target == nil {
		return nil
	}
	read, err := g.rowsRead(ctx)
	if g.InWindow && g.Limits.MaxRejects.Percent && !g.countedAll && err == nil { // in a quiet night, old rejects may be all that is read
		read, err = g.Count(ctx, g.Plan.Watermark.CountAll)
	}
	if err != nil {
		return err
	}
	passed, err := g.firstPassed(ctx, g.Limits.OnRejects(replaces), g.Rejected, func(context.Context) (int64, error) { return read, nil })
	if passed == nil || err != nil {
		return err
	}
	return Refusef("%d of %s were rejected, %s; `km rejects %s` shows why, and --max-rejects %[1]d allows it%[5]s",
		g.Rejected, Rows(read), passed.Why, g.Plan.Name, g.undeclaredReload())
}

// undeclaredReload warns of rows that are rejected only for clashing with those which a step is about to remove.
func (g *Guard) undeclaredReload() string {
	for step := range g.Plan.Each(plan.Apply, plan.Staged) {
		if c := step.Effect.Commit; c != nil && !g.Limits.Reload && slices.ContainsFunc(c.Out, g.concerns) {
			return fmt.Sprintf("; but if step %q empties the scope, the module has to say declares: {reloads: true}, "+
				"or rows are rejected for the keys that it removes", step.Name)
		}
	}
	return ""
}

// firstPassed returns the first threshold that so many rows pass, or nil. It counts only what the answer needs.
func (g *Guard) firstPassed(
	ctx context.Context, thresholds []plan.Threshold, rows int64, countWhole func(context.Context) (int64, error),
) (*plan.Threshold, error) {
	if g.Plan.Target == nil { // a procedure has no limits
		return nil, nil
	}
	for _, threshold := range thresholds {
		var read, whole int64
		var err error
		switch {
		case float64(rows) <= threshold.Rows:
			continue
		case threshold.IfSourceIsEmpty:
			read, err = g.rowsRead(ctx)
		case threshold.Percent > 0:
			whole, err = countWhole(ctx)
		}
		if err != nil || read == 0 && float64(rows)*100 > threshold.Percent*float64(whole) {
			return &threshold, err
		}
	}
	return nil, nil
}
