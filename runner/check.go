package runner

import (
	"context"

	"km/km/plan"
)

// check applies the CKM's rules to the group's targets as they stand. It leaves no history.
func (g *group) check(ctx context.Context) {
	err := g.open(ctx, "")
	if err == nil {
		err = g.each(ctx, (*task).claim)
	}
	if g.owned = err == nil; g.owned {
		err = g.each(ctx, (*task).checkTables, (*task).checkEvolved, (*task).runOpening, func(t *task, ctx context.Context) error {
			return t.runPhase(ctx, plan.Prepare, plan.Staged)
		})
	}
	if err == nil {
		g.finish(ctx)
	}
	g.close(ctx, err, g.cleanUp)
}
