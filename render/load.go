package render

import (
	"cmp"
	"slices"

	"km/km"
	"km/km/plan"
)

// load renders the plan of an ordinary run.
func (b *builder) load() {
	p := b.plan
	for _, earlier := range b.node.After {
		p.After = append(p.After, earlier.Name)
	}
	if p.Group = b.node.Group; b.Standalone {
		b.procedure()
		return
	}
	p.LKM, p.LKMReason, p.IKM = b.LKM.Name, b.LKMReason, b.IKM.Name
	for _, s := range b.Sources {
		if s.Model != nil {
			source := plan.Table{Connection: b.connect(s.Connection), Label: s.Model.Ref.String(), Table: s.Table, Used: s.Used, File: s.Model.File}
			source.Created, source.Evolves, source.Only = !b.Project.Knows(s.Model.Ref), s.Evolves, s.Only
			p.Sources = append(p.Sources, source)
		} else if s.Typed {
			p.Queries = append(p.Queries, plan.TypedQuery{Statement: b.withNoRows(s.Query, b.Written.Pos, s.Connection), Columns: s.Table})
		}
	}
	p.Settings, p.SourceKey = settingsMark(b.Written), b.SourceKey
	b.setOrigins()
	b.startWatermark()
	loading, integrating := b.loadSteps(), b.integrationSteps()
	if b.InPlace { // only the IKM's steps show whether the vanished keys are wanted
		opening := slices.DeleteFunc(slices.Clone(integrating), func(s step) bool { return s.written.Order != "first" })
		b.earlier.KeepsRejects = b.keepsRejects(opening)
		loading = b.loadSteps()
		b.noteSourceForReview(loading)
	}
	b.checkExtras(integrating)
	steps := b.withSourceKey(b.narrowed(loading, integrating))
	if b.Written.Create {
		steps = append(steps, b.createTarget())
	}
	sortByRank(steps)
	if b.setLimits(steps); !b.ok() {
		return
	}
	steps = b.withCircleSteps(b.withVacatingSteps(steps))
	b.waitForSiblings(steps)
	b.planCommits(steps)
	b.planReadBack(steps)
	b.planReplay(steps)
	steps = b.stageLate(steps)
	b.setGuardQueries(steps)
	b.planUpdateLimits(steps)
	b.planOpenRejects(steps)
	b.listNeeds()
	if b.renderer.options.Scratch != "" {
		p.Preview = b.preview(steps)
	}
	b.arrange(steps)
}

// staticCheck renders a plan that only checks the target.
func (b *builder) staticCheck() {
	b.arrange(b.checkSteps(&km.Step{Check: "static", Phase: plan.Prepare}))
}

// applyOnly renders just enough to tell what the mapping does to its target.
func (b *builder) applyOnly() {
	var steps []step
	for i := range b.IKM.Steps {
		if written := &b.IKM.Steps[i]; written.Phase == plan.Apply && written.Path != plan.Direct && written.Check == "" {
			steps = append(steps, b.renderSteps(b.scope(b.IKM), written)...)
		}
	}
	b.shown.Reloads, b.inserts = b.reloadsBySQL(steps), mayInsert(steps)
	b.touchesD = slices.ContainsFunc(steps, func(s step) bool { return s.written.Touches == "D" })
}

func (b *builder) loadSteps() []step {
	b.loading = true
	defer func() { b.loading = false }()
	var all []step
	for _, load := range slices.Concat(b.Loads[1:], b.Loads[:1]) {
		var steps []step
		for i := range load.LKM.Steps {
			scope := b.scope(load.LKM)
			scope.Load = load
			steps = append(steps, b.renderSteps(scope, &load.LKM.Steps[i])...)
		}
		all = append(all, linked(steps)...)
	}
	return all
}

// integrationSteps renders the IKM with the CKM spliced in. The CKM comes last,
// since what it checks depends on what the IKM does afterwards.
func (b *builder) integrationSteps() []step {
	rendered := make([][]step, len(b.IKM.Steps))
	for i := range b.IKM.Steps {
		if written := &b.IKM.Steps[i]; written.Check == "" {
			rendered[i] = b.renderSteps(b.scope(b.IKM), written)
		}
	}
	own := slices.Concat(rendered...)
	b.shown.Reloads, b.shown.Appends = b.reloadsBySQL(own), b.appendsBySQL(own)
	b.noteFirstWrite(own)
	b.earlier.Deletes = b.removesRows(own)
	vacated := b.flagsInTheWay(own)
	b.earlier.DeletesFree = b.earlier.DeletesFirst || slices.Contains(vacated, "D")
	b.earlier.UpdatesFree = b.earlier.UpdatesFree || slices.Contains(vacated, "U")
	for i := range b.IKM.Steps {
		if written := &b.IKM.Steps[i]; written.Check != "" && b.holds(b.scope(b.IKM), written) {
			rendered[i] = b.checkSteps(written)
			b.checksFlow = b.checksFlow || written.Check == "flow"
			b.reportDoubtfulReload(written, own)
		}
	}
	return linked(slices.Concat(rendered...))
}

func (b *builder) noteFirstWrite(steps []step) {
	sortByRank(steps)
	b.earlier.UpdatesFree = true
	i := slices.IndexFunc(steps, func(s step) bool { return s.isStagedApply() && s.Effect.Counter != "" })
	if i >= 0 {
		first := steps[i].Effect
		b.earlier.DeletesFirst = first.Counter == plan.Deleted && first.Target != nil && first.Target.Removes && first.Target.Total == nil
		b.earlier.UpdatesFree = first.Counter != plan.Inserted
	}
}

// checkSteps renders the CKM for the step that calls it. Its prepare steps run in that step's place.
func (b *builder) checkSteps(call *km.Step) []step {
	steps := make([]step, 0, len(b.CKM.Steps))
	for _, written := range b.CKM.Steps {
		scope := b.scope(b.CKM)
		scope.Static = call.Check == "static"
		if written.Phase == plan.Prepare && (written.Order != "first" || call.Phase != plan.Prepare) {
			written.Phase, written.Order = call.Phase, call.Order
		}
		if scope.Static {
			written.Path = plan.Staged
		} else if written.AtCommit {
			written.Phase, written.Order = plan.Apply, "last"
		}
		steps = append(steps, b.renderSteps(scope, &written)...)
	}
	return linked(steps)
}

func (b *builder) setLimits(steps []step) {
	m := b.Written
	b.plan.Guard.Limits = plan.Limits{
		MaxDeletes: m.MaxDeletes, MaxUpdates: m.MaxUpdates, MaxRejects: m.MaxRejects, AllowCascade: m.AllowCascade,
		Reload: b.Reloads || slices.ContainsFunc(steps, step.empties), NeedsScope: m.Filter.Stated() && m.Scope.Value == "",
	}
	deletes := b.removesRows(steps)
	if deletes && b.Recycles {
		b.report(cmp.Or(m.IKM.Pos, m.Pos), km.Invalid,
			"RECYCLE_ERRORS does not go with deletes: a recycled row is one that the source lacks, so the next run would delete it")
	}
	if deletes && b.plan.Guard.NeedsScope {
		b.report(m.Filter.Pos, km.CodeNeedsScope, "the mapping has a filter and %s deletes, so rows that the filter leaves out would be "+
			"deleted; say which target rows it owns with scope: CONDITION, or scope: all", b.IKM.Name)
	}
	b.checkRivals(steps)
	b.checkOwnSource()
}

func (b *builder) setGuardQueries(steps []step) {
	g := &b.plan.Guard
	g.CountInScope, g.CountSource = b.ownQuery("count in scope"), b.ownQuery("count source")
	if hasDirectPath(steps) {
		g.AnyRow, g.NeedsSourceKey = b.ownQuery("any row"), len(b.Key) > 0 && !b.Target.IsUnique(b.Key)
	}
	if slices.ContainsFunc(steps, func(s step) bool { return s.Effect.Commit != nil }) {
		g.CountAll = b.ownQuery("count all")
	}
}
