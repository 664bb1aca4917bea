package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"km/km/plan"
	"km/runner/driver"
)

// unit is what shares one transaction: a mapping, or the mappings of a group with parents first.
type unit struct {
	*run
	jobs []*job

	needs     map[string]bool // by resource: whether it needs it alone
	followers []*unit
	waiting   int
	blockedBy string

	borrowed      map[string]borrowed
	home          driver.Conn
	locks         []driver.Lock
	owned         bool // the work tables are known to be km's own
	inTransaction bool
	committed     bool
	culprit       *job // the mapping that was at work last, and so has the blame for an error
}

// tidyUpTime bounds the rollback, the cleanup and the history after a run was cancelled.
const tidyUpTime = 20 * time.Second

func (u *unit) execute(ctx context.Context) {
	u.culprit = u.jobs[0]
	err := u.each(ctx, (*job).open)
	if err == nil {
		err = u.work(ctx)
	}
	if u.culprit.result.Effect != Unknown {
		err = withCause(err, context.Cause(ctx))
	}
	u.conclude(err)

	tidy, cancel := graceful(ctx)
	defer cancel()
	u.rollback(tidy)
	u.endSnapshots(tidy)
	if u.owned && u.regainLocks(tidy) {
		u.cleanUp(tidy)
	}
	for _, j := range u.jobs {
		j.record(tidy)
	}
	u.release(tidy)
}

// graceful returns a context that ends tidyUpTime after ctx does.
func graceful(ctx context.Context) (context.Context, func()) {
	tidy, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(tidyUpTime, cancel) })
	return tidy, func() { stop(); cancel() }
}

// withCause says why a step was cancelled, where the driver can only say that it was.
func withCause(err, cause error) error {
	if cause == nil || !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if step, ok := errors.AsType[*StepError](err); ok {
		return &StepError{step.Step, step.SQL, cause}
	}
	return cause
}

func (u *unit) each(ctx context.Context, do func(*job, context.Context) error) error {
	for _, j := range u.jobs {
		if err := u.on(j, func() error { return do(j, ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// on does some of a mapping's work, and books the time to it.
func (u *unit) on(j *job, do func() error) error {
	start := time.Now()
	u.culprit = j
	err := do()
	j.spent += time.Since(start)
	return err
}

func (u *unit) work(ctx context.Context) error {
	if u.purpose != previewing {
		if err := u.each(ctx, (*job).claim); err != nil {
			return err
		}
	}
	u.owned = true
	if !slices.ContainsFunc(u.jobs, func(j *job) bool { return j.earlier == nil }) {
		u.committed = true
		return u.each(ctx, (*job).resume)
	}
	for _, j := range u.jobs {
		j.earlier = nil // a group that has gained a member since runs whole again
	}
	if err := u.each(ctx, (*job).checkDrift); err != nil {
		return err
	}
	if u.purpose == previewing {
		return u.each(ctx, (*job).preview)
	}
	loaded, err := u.loadDirectly(ctx)
	if err == nil && !loaded {
		err = u.loadStaged(ctx)
	}
	if err != nil {
		return err
	}
	// A member that fails to finish is no reason for the others not to.
	for _, j := range u.jobs {
		j.finishErr = withCause(u.on(j, func() error { return j.phase(ctx, plan.Finish, plan.Staged) }), context.Cause(ctx))
	}
	return nil
}

func (u *unit) loadStaged(ctx context.Context) error {
	err := u.each(ctx, func(j *job, ctx context.Context) error {
		if err := j.prepare(ctx); err != nil || u.purpose == checking {
			return err
		}
		return j.checkRejects(ctx)
	})
	if err != nil || u.purpose == checking {
		return err
	}
	u.endSnapshots(ctx)
	return u.apply(ctx, plan.Staged)
}

// loadDirectly tries to fill empty targets straight from their sources. It
// reports false, with nothing changed, where the staged path has to be taken.
func (u *unit) loadDirectly(ctx context.Context) (bool, error) {
	for _, j := range u.jobs {
		u.culprit = j
		if possible, err := j.mayLoadDirectly(ctx); err != nil || !possible {
			return false, err
		}
	}
	err := u.each(ctx, func(j *job, ctx context.Context) error { return j.phase(ctx, plan.Prepare, plan.Direct) })
	if err == nil {
		err = u.apply(ctx, plan.Direct)
	}
	badRow := errors.Is(err, errBadRow) || slices.Contains([]driver.ErrorKind{driver.Duplicate, driver.ForeignKey, driver.BadValue}, driver.KindOf(err))
	if !badRow || ctx.Err() != nil {
		return err == nil, err
	}
	u.rollback(ctx)
	u.endSnapshots(ctx)
	for _, j := range u.jobs {
		j.startOver()
	}
	if u.home.Broken() {
		return false, err
	}
	return false, nil
}

// conclude sets the mappings' results from how the unit ended.
func (u *unit) conclude(err error) {
	for _, j := range u.jobs {
		r := j.result
		if !u.committed && u.purpose == loading && r.Effect == Unchanged {
			r.Inserted, r.Updated, r.Deleted = 0, 0, 0
		}
		switch {
		case err != nil && j == u.culprit:
			j.fail(err)
		case err != nil && r.Effect == Unknown:
			j.fail(fmt.Errorf("it shares its transaction with %s, whose outcome is unknown", u.culprit.plan.Name))
		case err != nil && !u.committed:
			r.Status, r.Error = Skipped, fmt.Sprintf("it shares its transaction with %s, which did not finish", u.culprit.plan.Name)
		case j.finishErr != nil:
			j.fail(j.finishErr)
		case r.Resumed:
			r.Status = Skipped
		case r.Rejected > 0:
			r.Status = Rejects
		default:
			r.Status = OK
		}
	}
}
