package render

import (
	"slices"

	"km/km/plan"
	"km/km/schema"
)

// planUpdateLimits adds the queries behind max_updates, and behind the rule that holds where none is stated.
func (b *builder) planUpdateLimits(steps []step) {
	g := &b.plan.Guard
	updates := b.Updates() && slices.ContainsFunc(steps, func(s step) bool {
		return s.isStagedApply() && s.Effect.Counter == plan.Updated
	})
	if !updates && !b.Reloads || !keepsToApply(steps, b.Loads[0].Table) {
		return
	}
	hasFlags := b.earlier.FlowHasFlags && keepsToApply(steps, b.Work.Flow)
	selector := "STAGED and not UK and not NULL and UPD"
	if b.Reloads {
		selector = "STAGED and not UK and not NULL and INS"
	} else if hasFlags {
		g.CountChanges, g.CountUpdates = b.ownQuery("count flow"), b.ownQuery("count updates")
	}
	for _, c := range b.Columns {
		if !c.OnTarget && !c.Key && !c.NotNull && (b.Reloads && c.Insert || !b.Reloads && c.Update) {
			g.Blanking.Columns = append(g.Blanking.Columns, c.Name)
		}
	}
	if g.Blanking.Columns == nil {
		return
	}
	g.Blanking.New, g.Blanking.Old = b.ownQuery("count new values", selector), b.ownQuery("count old values", selector)
	if !b.Reloads {
		g.Blanking.Kept = b.ownQuery("count kept values", selector, hasFlags && b.earlier.Deletes)
	}
}

// keepsToApply reports whether the prepare phase makes a work table, and leaves it there.
func keepsToApply(steps []step, table schema.Name) (kept bool) {
	for _, s := range steps {
		if e := &s.Effect; s.Phase == plan.Prepare && (e.Creates.MayBe(table) || e.OnlyDrops && table.Among(e.Clears)) {
			kept = !e.OnlyDrops
		}
	}
	return kept
}

// planOpenRejects adds the count of the rows that stay in the error table because the run does not read them.
func (b *builder) planOpenRejects(steps []step) {
	if b.keepsRejects(steps) {
		b.plan.Guard.CountOpenRejects = b.ownQuery("count previous rejects")
	}
}

func (b *builder) keepsRejects(steps []step) bool {
	return b.hasUsualErrorTable(steps) && b.ReadsPart(b.earlier.Deletes)
}

// hasUsualErrorTable reports whether km can read the error table, to which a user's CKM may give other columns.
func (b *builder) hasUsualErrorTable(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool {
		lacks := func(column string) bool { return !s.parsed.Mentions(column) }
		return s.Phase == plan.Prepare && s.Effect.Creates.MayBe(b.Work.Errors) &&
			!slices.ContainsFunc([]string{"ODI_SESS_NO", "ODI_ROW_ID", "ODI_ORIGIN", "ODI_ERR_TYPE"}, lacks)
	})
}
