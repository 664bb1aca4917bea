package runner

import (
	"context"
	"fmt"
	"slices"

	"km/km/plan"
	"km/km/schema"
)

// alters lists the statements that make the target as the plan takes it to be.
func (t *task) alters() []string {
	if !t.guard.MayEvolve() {
		return nil
	}
	return t.guard.Live.Alters(t.plan.Target.Table, t.plan.Target.Used)
}

// evolve runs them. Each commits, and loses nothing if the run then fails.
func (t *task) evolve(ctx context.Context) error {
	alters := t.alters()
	if alters == nil {
		return nil
	}
	for _, sql := range alters {
		t.catalog().Forget(t.plan.OwnConnection(), t.plan.Target.Name)
		alter := plan.Execute{Statement: plan.Statement{Connection: t.plan.Connection, SQL: sql}}
		step := &plan.Step{Name: "Evolve target", Phase: plan.Prepare, Action: alter, Review: plan.Review{AltersTarget: true}}
		if err := t.perform(ctx, step); err != nil {
			return fmt.Errorf("%w\nChange the table by hand, or say under columns which type the column is to have, or skip: true", err)
		}
		t.result.Alters = append(t.result.Alters, sql)
	}
	err := t.describe(ctx, t.plan.Connection, []schema.Name{t.plan.Target.Name})
	t.guard.Live = t.find(t.plan.Target.Name)
	return err
}

// awaitsColumn reports whether the plan uses a column that is yet to be added, to its target or to a source.
func (t *task) awaitsColumn() bool {
	lacks := func(live *schema.Table, columns []string) bool {
		return live != nil && slices.ContainsFunc(columns, func(name string) bool { return live.Column(name) == nil })
	}
	return t.guard.MayEvolve() && lacks(t.guard.Live, t.plan.Target.Used) ||
		slices.ContainsFunc(t.plan.Sources, func(source plan.Table) bool { return source.Evolves && lacks(t.findSource(source), source.Used) })
}

// checkEvolved stops a check, which alters nothing, where the plan's rules name a column that is yet to come.
func (t *task) checkEvolved(context.Context) error {
	if t.awaitsColumn() {
		return fmt.Errorf("%s has yet to get its new columns; `km run %s` adds them", t.result.Target, t.plan.Name)
	}
	return nil
}
