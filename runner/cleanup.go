package runner

import (
	"context"
	"slices"

	"km/km/plan"
	"km/runner/driver"
)

// dropsAtOnce bounds the locks that one transaction of a cleanup holds.
const dropsAtOnce = 20

// cleanUp runs every cleanup step, whether or not the others work.
func (u *unit) cleanUp(ctx context.Context) {
	for jobs := range slices.Chunk(u.jobs, dropsAtOnce) {
		if u.dropTogether(ctx, jobs) {
			continue
		}
		for _, j := range jobs {
			_ = u.on(j, func() error {
				j.cleanUp(ctx)
				return nil
			})
		}
	}
}

// dropTogether runs cleanups that only drop tables in one transaction, because
// PostgreSQL walks all its buffers at each commit that drops any. It reports whether that worked.
func (u *unit) dropTogether(ctx context.Context, jobs []*job) bool {
	onlyDrop := !slices.ContainsFunc(jobs, func(j *job) bool {
		return hasStep(j.plan, func(s *plan.Step) bool { return s.Phase == plan.Cleanup && (!s.Builtin || !s.IsDDL) })
	})
	if len(jobs) == 1 || !onlyDrop || !jobs[0].dialect().UndoesDDL() || u.purpose != loading || jobs[0].earlier != nil {
		return false
	}
	return inTransaction(ctx, u.home, func() error {
		for _, j := range jobs {
			if err := u.on(j, func() error { return j.phase(ctx, plan.Cleanup, plan.Staged) }); err != nil {
				return err
			}
		}
		return nil
	}) == nil
}

func (j *job) cleanUp(ctx context.Context) {
	for step := range j.steps(plan.Cleanup, plan.Staged) {
		if j.purpose == previewing && !j.staysInScratch(step) || j.earlier != nil && j.earlier.Complete {
			continue
		}
		if err := j.step(ctx, step); err != nil {
			j.warnf("cleanup: %s", err)
		}
	}
	if j.purpose == previewing && j.plan.Preview != nil {
		if err := j.dropScratch(ctx); err != nil {
			j.warnf("cleanup: %s", err)
		}
	}
}

func (j *job) dropScratch(ctx context.Context) error {
	for _, sql := range j.plan.Preview.Drops {
		if _, err := j.home.Exec(ctx, driver.Statement{SQL: sql}); err != nil && driver.KindOf(err) != driver.NotFound {
			return err
		}
	}
	return nil
}
