package render

import (
	"slices"

	"km/km/plan"
	"km/render/internal/helper"
)

// A step whose text depends on what only a run can know is in the plan once for each answer, under one name.

// withForms puts behind each step that has asked about a circumstance its form for that, where it is another.
func (b *builder) withForms(steps []step, c plan.Circumstances, adapt func(*helper.Scope)) []step {
	var all []step
	for _, s := range steps {
		_, compares := s.Action.(plan.Compare)
		_, stages := s.Action.(plan.Stage)
		switch {
		case compares && s.asked&c != 0: // its Stage follows, and brings the form for both
			s.When.Never |= c
		case stages && all[len(all)-1].When.Never&c != 0, s.asked&c != 0 && s.When.Path != plan.Direct:
			if other := b.formOf(s, c, adapt); len(other) != 1 || stages || !sameAction(other[0].Action, s.Action) {
				s.When.Never |= c
				all = append(append(all, s), other...)
				continue
			}
		}
		all = append(all, s)
	}
	return all
}

func (b *builder) formOf(s step, c plan.Circumstances, adapt func(*helper.Scope)) []step {
	scope, earlier := s.scope, b.earlier
	scope.Known |= c
	adapt(&scope)
	b.loading = scope.Load != nil
	forms := b.renderStep(scope, s.written)
	b.loading, b.earlier = false, earlier
	for i := range forms {
		forms[i].When = s.When
		forms[i].When.Only |= c
	}
	return forms
}

func sameAction(a, b plan.Action) bool {
	return slices.EqualFunc(a.Statements(), b.Statements(), func(a, b plan.Statement) bool { return a.SQL == b.SQL })
}

// withSourceKey lets steps do without the search for repeated keys, where a constraint of the source rules them out.
func (b *builder) withSourceKey(steps []step) []step {
	if b.SourceKey == nil || !b.loadsAsItIs(steps) {
		return steps
	}
	return b.withForms(steps, plan.SourceKey, func(*helper.Scope) {})
}

// loadsAsItIs reports whether the work table holds the source query's rows, and nothing else.
func (b *builder) loadsAsItIs(steps []step) bool {
	return b.readsPlainly() && !slices.ContainsFunc(steps, func(s step) bool {
		return !s.Phase.FollowsTransaction() && s.scope.Load == nil && b.Loads[0].Table.Among(s.Effect.Writes)
	})
}
