package runner

import (
	"context"
	"fmt"
	"slices"

	"km/km/plan"
)

// guarded runs a step, books its rows, and measures what it removes from the target.
func (j *job) guarded(ctx context.Context, step *plan.Step) (int64, error) {
	var before census
	var err error
	if step.Loss != plan.NoLoss || step.Deletes() {
		if before, err = j.beforeLoss(ctx, step); err != nil {
			return 0, err
		}
	}
	rows, err := j.tolerant(ctx, step)
	if err != nil {
		return 0, err
	}
	j.mayHaveWritten = j.mayHaveWritten || step.Loss == plan.HiddenLoss || step.Phase == plan.Apply && rows > 0 && step.Counter == "" && step.Writes.Table == j.plan.Target.Table.Table
	lost, err := j.afterLoss(ctx, before)
	switch total := j.result.total(step.Counter); {
	case err != nil:
		return rows, err
	case step.Counter == plan.Doomed:
		return rows, j.checkDeletes(ctx, rows)
	case step.Counter == plan.Deleted:
		*total += max(rows, lost)
	case step.Counter == plan.Read && step.SourceSQL != "": // the transfer has counted them
	case total != nil:
		*total += rows
		j.countedRead = j.countedRead || step.Counter == plan.Read
		fallthrough
	default:
		j.result.Deleted += lost
	}
	return rows, nil
}

// census holds counts that a step must not lower, or that tell how far it did.
type census []headcount

type headcount struct {
	sql    string
	rows   int64
	refuse func(lost int64) error // nil for the count of the whole target
}

func (j *job) beforeLoss(ctx context.Context, step *plan.Step) (census, error) {
	// A built-in step deletes only rows that were screened and counted already.
	if !step.Builtin || j.guard.FullReload {
		if _, err := j.rowsInScope(ctx); err != nil {
			return nil, err
		}
	}
	counts, err := j.cascadeCounts(ctx, step)
	if err != nil {
		return nil, err
	}
	if step.Loss == plan.HiddenLoss {
		counts = append(counts, headcount{sql: j.guard.CountAll})
	}
	if !step.Builtin && step.Loss != plan.NoLoss && j.guard.CountOutside != "" {
		counts = append(counts, headcount{sql: j.guard.CountOutside, refuse: func(lost int64) error { return scopeRefusal(step, lost) }})
	}
	if step.CountOutside != "" {
		if outside, err := j.count(ctx, step.CountOutside); err != nil {
			return nil, err
		} else if outside > 0 {
			return nil, scopeRefusal(step, outside)
		}
	}
	for i := range counts {
		if counts[i].rows, err = j.count(ctx, counts[i].sql); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

func scopeRefusal(step *plan.Step, rows int64) error {
	return refusef("step %q would delete %s outside the mapping's scope; add {{getScope}} to its condition", step.Name, rowCount(rows))
}

// afterLoss counts again, and returns the rows that the target lost without the statement telling.
func (j *job) afterLoss(ctx context.Context, before census) (hidden int64, err error) {
	for _, count := range before {
		after, err := j.count(ctx, count.sql)
		switch lost := count.rows - after; {
		case err != nil:
			return 0, err
		case lost <= 0:
		case count.refuse != nil:
			return 0, count.refuse(lost)
		default:
			hidden = lost
		}
	}
	return hidden, nil
}

// rowsInScope returns how many rows the mapping owned before it wrote.
func (j *job) rowsInScope(ctx context.Context) (int64, error) {
	if j.inScope == nil {
		rows, err := j.count(ctx, j.guard.CountInScope)
		if err != nil {
			return 0, err
		}
		j.inScope = new(rows + j.result.Deleted - j.result.Inserted)
	}
	return *j.inScope, nil
}

func (j *job) rowsRead(ctx context.Context) (int64, error) {
	var err error
	if !j.countedRead {
		j.result.Read, err = j.count(ctx, j.guard.CountSource)
		j.countedRead = err == nil
	}
	return j.result.Read, err
}

// checkLoss holds what the statements really deleted to the limit, before the commit.
func (j *job) checkLoss(ctx context.Context) error {
	lost := j.result.Deleted
	if lost > 0 && j.guard.NeedsScope {
		return refusef("the run would delete %s, and the mapping has a filter; say which target rows it owns with scope: CONDITION, or scope: all", rowCount(lost))
	}
	if lost > 0 && j.live != nil && j.live.View && !j.guard.AllowCascade && hasStep(j.plan, func(s *plan.Step) bool { return s.Loss != plan.NoLoss }) {
		return refusef("the run would delete %s through a view, and km cannot see where that cascades to; %s", rowCount(lost), cascadeRemedy)
	}
	if j.guard.FullReload {
		lost -= j.result.Inserted
	}
	return j.checkDeletes(ctx, lost)
}

func (j *job) checkDeletes(ctx context.Context, deletes int64) error {
	if deletes <= 0 {
		return nil
	}
	limit, reason := j.guard.MaxDeletes, "more than the limit of "+j.guard.MaxDeletes.String()
	if !limit.Stated {
		switch read, err := j.rowsRead(ctx); {
		case err != nil:
			return err
		case read == 0:
			limit, reason = plan.Limit{Stated: true}, "because the source is empty"
		case deletes <= plan.FreeDeletes:
			return nil
		default:
			limit = plan.Limit{Stated: true, Percent: true, Amount: plan.FreeDeletePercent}
			reason = "more than the default limit of " + limit.String()
		}
	}
	if !limit.Percent && limit.Allows(deletes, 0) {
		return nil
	}
	total, err := j.rowsInScope(ctx)
	if err != nil || limit.Allows(deletes, total) {
		return err
	}
	what := fmt.Sprintf("delete %d of %s", deletes, rowCount(total))
	if j.guard.FullReload {
		what = fmt.Sprintf("lose %d of %s", deletes, rowCount(total))
	}
	share := (deletes*100 + total - 1) / max(total, 1)
	return refusef("the run would %s (%d%%), %s; if that is right, run it with --max-deletes %d%%, or set max_deletes in the mapping", what, share, reason, min(share, 100))
}

// checkRejects holds the rejected rows to their limit, before anything is applied.
func (j *job) checkRejects(ctx context.Context) error {
	rejected, limit := j.result.Rejected, j.guard.MaxRejects
	if rejected == 0 {
		return nil
	}
	read, err := j.rowsRead(ctx)
	switch {
	case err != nil:
		return err
	case !limit.Stated && j.guard.FullReload:
		return refusef("%d of %s were rejected, and a full reload would drop them from the target; `km rejects %s` shows why, and --max-rejects %[1]d allows it",
			rejected, rowCount(read), j.plan.Name)
	case !limit.Allows(rejected, read):
		return refusef("%d of %s were rejected, more than max_rejects of %s; `km rejects %s` shows why, and --max-rejects %[1]d allows it",
			rejected, rowCount(read), limit, j.plan.Name)
	}
	return nil
}

func hasStep(p *plan.Plan, matches func(*plan.Step) bool) bool {
	return slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return matches(&s) })
}
