package render

import (
	"cmp"
	"slices"

	"km/km"
	"km/km/plan"
)

func writersOf(project *km.Project) map[string][]*km.Mapping {
	mappings, _ := project.Mappings() // its error is for whoever chose the mappings to report
	writers := map[string][]*km.Mapping{}
	for _, m := range mappings {
		if len(m.Problems) == 0 && m.Procedure == nil {
			writers[m.TargetRef.Place()] = append(writers[m.TargetRef.Place()], m)
		}
	}
	return writers
}

func (b *builder) removesRows(steps []step) bool {
	return b.deletes || slices.ContainsFunc(steps, func(s step) bool { return s.Effect.Counter == plan.Deleted })
}

func mayInsert(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool {
		t := s.Effect.Target
		return s.Effect.Counter == plan.Inserted || t != nil && (t.Named && t.Inserts || len(s.moves) > 0 && !t.Empties)
	})
}

// checkRivals stops a mapping from taking the rows that another brings for ones that left its own source.
func (b *builder) checkRivals(steps []step) {
	m, limits := b.Written, &b.plan.Guard.Limits
	if m.Scope.Value != "" || limits.NeedsScope || !mayInsert(steps) {
		return
	}
	others := b.renderer.writers()[m.TargetRef.Place()]
	i := slices.IndexFunc(others, func(other *km.Mapping) bool { return other.Name != m.Name && b.renderer.outline(other).inserts })
	if i < 0 {
		return
	}
	limits.NeedsScope, limits.Rival = true, others[i].Name
	if b.removesRows(steps) {
		b.report(cmp.Or(m.Target.Pos, m.Pos), km.CodeNeedsScope, "%s, and %s would delete its rows; "+
			"say which target rows this mapping owns with scope: CONDITION, or scope: all", limits.WhyScope(), b.IKM.Name)
	}
}

// checkOwnSource stops a mapping that would double its target. Only a run can tell that two URLs are one database.
func (b *builder) checkOwnSource() {
	table, copies := b.CopiesEveryRow()
	if !copies {
		return
	}
	from := b.Sources[0].Connection
	b.plan.Guard.Copied = &plan.Origin{Connection: b.connect(from), Table: table}
	if from.Ref(table).Place() == b.Written.TargetRef.Place() {
		b.report(b.Written.Target.Pos, km.Invalid, "%s is its own source, and %s would add its rows to it again on every run",
			b.Written.TargetRef, b.IKM.Name)
	}
}

func (b *builder) setOrigins() {
	for i, entry := range b.Written.Sources {
		s := entry.Value
		b.plan.Origins = append(b.plan.Origins, plan.Origin{Connection: b.connect(s.Ref.Connection), Table: s.Ref.Name(), Query: b.Sources[i].Query})
	}
	b.plan.ByName = b.MatchedByName()
	b.plan.Unmatched.Target, b.plan.Unmatched.Source = b.Unmatched()
}
