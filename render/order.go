package render

import (
	"cmp"
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/dialect"
	"km/km/plan"
)

func sortByRank(steps []step) {
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.rank, b.rank) })
}

func hasDirectPath(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.When.Path == plan.Direct && s.Phase == plan.Apply })
}

// linked points each if_rows of one module's steps to the copies of the step that it names.
func linked(steps []step) []step {
	for i := range steps {
		s := &steps[i]
		name := s.written.IfRows.Value
		if name == "" || s.When.IfTotal != "" || s.When.IfRows != nil {
			continue
		}
		for _, other := range steps[:i] {
			// Where both repeat for the same rules, each copy follows its own rule's.
			sameRules := s.scope.Rule != nil && other.written.ForEach == s.written.ForEach
			if _, compares := other.Action.(plan.Compare); other.written.Name == name && !compares &&
				(!sameRules || other.scope.Rule.Name == s.scope.Rule.Name) {
				s.When.IfRows = append(s.When.IfRows, other.Name)
			}
		}
		if s.When.IfRows == nil { // it rendered to nothing, and so never has rows
			s.When.IfRows = []string{name}
		}
	}
	return steps
}

// arrange makes the plan's steps, in running order: those that open any run, the direct path, then the staged one.
func (b *builder) arrange(steps []step) {
	steps = append(b.refreshSteps(), steps...)
	sortByRank(steps)
	steps = b.withSurvey(steps)
	b.settleSources(steps)
	distrustDropped(steps)
	b.spareNeedless(steps)
	steps = b.keepTables(steps)
	b.plan.Steps = make([]plan.Step, 0, len(steps)+len(steps)/4) // some lie on both paths
	add := func(s step, path plan.Path) {
		s.When.Path = path
		b.plan.Steps = append(b.plan.Steps, s.Step)
	}
	for ; len(steps) > 0 && steps[0].Phase == plan.Prepare && steps[0].When.Path == plan.Both; steps = steps[1:] {
		add(steps[0], plan.Opening)
	}
	if hasDirectPath(steps) {
		for _, s := range steps {
			if s.When.Path != plan.Staged && (s.Phase == plan.Prepare || s.Phase == plan.Apply) {
				add(s, plan.Direct)
			}
		}
	}
	deciding := slices.IndexFunc(steps, func(s step) bool {
		compare, compares := s.Action.(plan.Compare)
		return compares && compare.Decides
	})
	mayBeIdle := deciding >= 0 || b.plan.Marks != nil && b.plan.Marks.Decides
	if deciding >= 0 {
		add(steps[deciding], plan.Staged)
	}
	for i, s := range steps {
		switch _, stages := s.Action.(plan.Stage); {
		case i == deciding, s.When.Path == plan.Direct:
		case mayBeIdle && s.When.Path == plan.Both, deciding >= 0 && stages && s.When.Only == 0:
			add(s, plan.Both)
		default:
			add(s, plan.Staged)
		}
	}
	b.listVariables()
}

// settleSources tells the steps that read a source what only the steps behind them show.
func (b *builder) settleSources(steps []step) {
	for i := range steps {
		s := &steps[i]
		feedsFlow := s.Effect.Reads || b.Loads[0].Table.Among(s.Effect.Writes) || b.passesOnMisfits(s, steps)
		carries := b.reserved.misfitsRejected && feedsFlow && s.When.Path != plan.Direct
		switch action := s.Action.(type) {
		case plan.Transfer:
			action.Source.CarriesMisfits = carries
			s.Action = action
		case plan.Compare:
			action.Source.CarriesMisfits, action.KeepsVanished = carries, b.earlier.WantsVanished
			action.Decides = b.mayBeIdle()
			action.ReadsPlainly = b.SourceKey != nil && action.Source.SQL == b.plainSourceQuery()
			action.CountsScope = sameRows(b.Dialect, action.Target, b.plan.Guard.CountInScope)
			s.Action = action
		case plan.Stage:
			if b.earlier.WantsVanished && !containsFold(action.Binds, plan.VanishedColumn) {
				b.report(s.written.SQL.Pos, km.Invalid, "%s reads the keys that vanished, so step %q has to bind :%s", b.IKM.Name, s.Name,
					plan.VanishedColumn)
			}
		}
	}
}

// mayBeIdle reports whether a run that finds nothing to do may leave the modules' steps out.
func (b *builder) mayBeIdle() bool {
	return len(b.Loads) == 1 && b.AcceptsDirect() && b.renderer.options.Scratch == ""
}

// sameRows reports whether two queries differ in nothing but their select lists and layout.
func sameRows(d dialect.Dialect, a, b plan.Statement) bool {
	rest := func(query plan.Statement) []sqlscan.Token {
		parsed, _ := sqlscan.Parse(d, query.SQL) // it has been scanned before
		tokens, _ := sqlscan.Scan(d, parsed.FromOn())
		return slices.DeleteFunc(tokens, func(t sqlscan.Token) bool { return !t.IsCode() })
	}
	return slices.Equal(rest(a), rest(b))
}

// distrustDropped has a table made whatever the dictionary said of it, if a step drops it.
func distrustDropped(steps []step) {
	for i := range steps {
		s := &steps[i]
		s.When.UnlessExists = s.When.UnlessExists && !slices.ContainsFunc(steps[:i], func(earlier step) bool {
			return len(earlier.moves) > 0 && s.Effect.Creates.Among(earlier.Effect.Clears)
		})
	}
}
