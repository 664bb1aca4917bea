package render

import (
	"cmp"
	"slices"

	"km/km"
	"km/km/plan"
)

// builder renders one flow into a plan.
type builder struct {
	*flow
	renderer *Renderer
	engine   *engine
	plan     *plan.Plan
	parents  map[*Node]*flow

	direct    bool            // the plan has a direct path
	setBinds  []string        // what steps with sets provide
	variables map[string]bool // those in use

	// What the statements so far have shown, for the ones still to be rendered.
	loadHasMisfits bool
	flowHasMisfits bool
	flowHasFlags   bool
	readsVanished  bool
	deletes        bool
	deletesFirst   bool
	insertsFirst   bool
}

// kmItself stands in for the module in the steps that km adds.
const kmItself = "km"

func (b *builder) start() {
	b.parents, b.variables = map[*Node]*flow{}, map[string]bool{}
	b.plan = &plan.Plan{
		Name: b.Name, Project: b.project.Name, Key: b.key, Work: b.work, Connections: map[string]plan.Connection{},
		Target: plan.Table{Connection: b.home.Name, Label: b.target.Ref.String(), Table: b.target.Table, File: b.target.File, Created: b.Create},
	}
	b.connect(b.home)
	for _, c := range b.columns {
		b.plan.Target.Used = append(b.plan.Target.Used, c.Name)
	}
	for _, m := range []*km.Module{b.lkm, b.ikm, b.ckm} {
		b.problems = append(b.problems, b.engine.checkSyntax(m)...)
	}
	b.engine.frame = frame{builder: b, module: b.ikm}
	for _, c := range b.columns {
		if c.fill != nil {
			c.sql = b.text(c.fill.Insert, b.dialect.Quote(c.Name))
			c.updateSQL = b.text(c.fill.Update, b.dialect.Quote(c.Name))
		}
	}
}

// connect notes that the plan uses a connection, and returns its name.
func (b *builder) connect(c *km.Connection) string {
	b.plan.Connections[c.Name] = c.ForPlan(b.project.Dir)
	return c.Name
}

// text renders a template in the current frame, and reports its mistake.
func (b *builder) text(template km.Text, dot any) string {
	text, err := b.engine.render(template, dot)
	b.addProblem(template.Pos, err)
	return text
}

// addProblem reports an error. One inside a built-in module can only have been caused by the mapping.
func (b *builder) addProblem(pos km.Pos, err error) {
	known := len(b.problems)
	b.problems.Add(pos, err)
	for i := known; i < len(b.problems); i++ {
		if p := &b.problems[i]; p.IsBuiltin() || p.File == "" {
			p.Pos = b.Pos
		}
	}
}

// run renders the plan of an ordinary run.
func (b *builder) run() {
	if !b.ok() {
		return
	}
	p := b.plan
	p.LKM, p.LKMReason, p.IKM = b.lkm.Name, b.lkmReason, b.ikm.Name
	b.direct = b.renderer.options.Scratch == "" && b.mayLoadDirectly()
	if b.direct && !b.target.IsUnique(b.key) {
		p.Guard.SourceKey = b.uniqueInSource()
	}
	steps := b.loadSteps()
	steps = append(steps, b.integrationSteps()...)
	if b.Create {
		create := b.ownStep("Create target table", b.home, b.ownQuery("create target"))
		create.Ignore, create.Writes, create.IsDDL = []string{"exists"}, b.target.Name, true
		create.rank = -1 // before the refresh queries, which may read the target
		steps = slices.Insert(steps, 0, create)
	}
	b.guard(steps)
	if b.renderer.options.Scratch != "" && b.ok() {
		p.Preview = b.preview()
	}
	b.finish(steps)
	for _, s := range b.sources {
		if s.model != nil {
			p.Sources = append(p.Sources, plan.Table{Connection: b.connect(s.conn), Label: s.model.Ref.String(), Table: s.table, Used: s.used, File: s.model.File})
		}
	}
	if b.node != nil {
		p.Group = b.node.Group
		for _, earlier := range b.node.After {
			p.After = append(p.After, earlier.Name)
		}
	}
}

// staticCheck renders a plan that only checks the target.
func (b *builder) staticCheck() {
	if b.ok() {
		b.finish(b.checkSteps(&km.Step{Check: "static", Phase: plan.Prepare}))
	}
}

// finish puts the steps in running order, behind those that refresh their variables.
func (b *builder) finish(steps []step) {
	steps = append(b.refreshSteps(), steps...)
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.rank, b.rank) })
	hasDirect := slices.ContainsFunc(steps, func(s step) bool { return s.Path == plan.Direct && s.Phase == plan.Apply })
	looksAhead := b.comparing && len(b.sets) == 1 && b.acceptsDirect() && b.renderer.options.Scratch == ""
	for _, s := range steps {
		if !hasDirect && s.Path == plan.Direct {
			continue
		}
		if !hasDirect && !looksAhead {
			s.Path = plan.Staged
		}
		if s.TargetSQL != "" {
			s.KeepsVanished, s.LooksAhead = b.readsVanished, looksAhead
		}
		b.plan.Steps = append(b.plan.Steps, s.Step)
	}
	b.listVariables()
}

func (b *builder) loadSteps() []step {
	var steps []step
	for _, set := range slices.Concat(b.sets[1:], b.sets[:1]) {
		lkm := b.lkm
		if len(b.sets) > 1 && set.index == 0 && !b.comparing { // the mapping's LKM is for getting rows from afar
			lkm = b.module(km.Text{Value: copyingLKM}, km.LKM)
		}
		b.engine.frame = frame{builder: b, module: lkm, loading: set}
		for i := range lkm.Steps {
			steps = append(steps, b.renderSteps(&lkm.Steps[i])...)
		}
	}
	return steps
}

// integrationSteps renders the IKM with the CKM spliced in. The CKM comes last,
// since what it checks depends on what the IKM does afterwards.
func (b *builder) integrationSteps() []step {
	rendered := make([][]step, len(b.ikm.Steps))
	for i := range b.ikm.Steps {
		if written := &b.ikm.Steps[i]; written.Check == "" {
			b.engine.frame = frame{builder: b, module: b.ikm}
			rendered[i] = b.renderSteps(written)
		}
	}
	writes := slices.DeleteFunc(slices.Concat(rendered...), func(s step) bool { return s.Phase != plan.Apply || s.Path == plan.Direct || s.Counter == "" })
	slices.SortStableFunc(writes, func(a, b step) int { return cmp.Compare(a.rank, b.rank) })
	b.deletesFirst = len(writes) > 0 && writes[0].Loss == plan.PlainLoss
	b.insertsFirst = len(writes) > 0 && writes[0].Counter == plan.Inserted
	for i := range b.ikm.Steps {
		b.engine.frame = frame{builder: b, module: b.ikm}
		if written := &b.ikm.Steps[i]; written.Check != "" && b.holds(written) {
			rendered[i] = b.checkSteps(written)
		}
	}
	b.engine.frame = frame{builder: b, module: b.ikm}
	return slices.Concat(rendered...)
}

// checkSteps renders the CKM for the step that calls it. Its prepare steps run in that step's place.
func (b *builder) checkSteps(call *km.Step) []step {
	var steps []step
	static := call.Check == "static"
	for _, written := range b.ckm.Steps {
		if written.Phase == plan.Prepare && (written.Order != "first" || call.Phase != plan.Prepare) {
			written.Phase, written.Order = call.Phase, call.Order
		}
		if static {
			written.Path = plan.Staged
		}
		b.engine.frame = frame{builder: b, module: b.ckm, static: static}
		steps = append(steps, b.renderSteps(&written)...)
	}
	return steps
}

// ownQuery renders one of the statements that km runs around the modules' steps.
func (b *builder) ownQuery(fragment string, args ...any) string {
	b.engine.frame = frame{builder: b, module: b.ikm}
	sql, err := b.engine.include(fragment, args...)
	b.addProblem(b.Pos, err)
	return b.statement(km.Text{Value: sql, Pos: b.Pos}, b.home, nil).sql
}

func (b *builder) ownStep(name string, conn *km.Connection, sql string) step {
	return step{Step: plan.Step{Name: name, Module: kmItself, Builtin: true, Phase: plan.Prepare, Path: plan.Both, Connection: b.connect(conn), SQL: sql}}
}

func (b *builder) guard(steps []step) {
	g := &b.plan.Guard
	g.MaxDeletes, g.MaxRejects, g.AllowCascade = b.MaxDeletes, b.MaxRejects, b.AllowCascade
	g.FullReload = g.FullReload || b.fullReload()
	g.NeedsScope = b.Filter.Stated() && b.Scope.Value == ""
	deletes := b.deletes || slices.ContainsFunc(steps, func(s step) bool { return s.Deletes() })
	if deletes && b.optionOn("RECYCLE_ERRORS") {
		b.problems.Addf(cmp.Or(b.IKM.Pos, b.Pos), "RECYCLE_ERRORS does not go with deletes: a recycled row is one that the source lacks, so the next run would delete it")
	}
	if g.NeedsScope && deletes {
		b.report(b.Filter.Pos, CodeNeedsScope, "the mapping has a filter and %s deletes, so rows that the filter leaves out would be deleted; "+
			"say which target rows it owns with scope: CONDITION, or scope: all", b.ikm.Name)
	}
	if !b.ok() {
		return
	}
	g.AnyRow, g.CountAll, g.CountInScope, g.CountSource = b.ownQuery("any row"), b.ownQuery("count all"), b.ownQuery("count in scope"), b.ownQuery("count source")
	if b.Scoped() {
		g.CountOutside = b.ownQuery("count outside")
	}
}

func (b *builder) preview() *plan.Preview {
	p := &plan.Preview{Rejects: b.ownQuery("rejected rows")}
	for _, table := range append(b.work.Tables(), b.work.Summary) {
		p.Drops = append(p.Drops, b.ownQuery("drop table", table.SQL(b.dialect)))
	}
	if !b.flowHasFlags {
		return p
	}
	p.Counts, p.Inserts = b.ownQuery("preview counts"), b.ownQuery("preview inserts")
	if len(b.key) > 0 {
		p.Updates, p.Deletes = b.ownQuery("preview updates"), b.ownQuery("preview deletes")
	}
	return p
}
