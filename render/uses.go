package render

import (
	"slices"

	"km/km"
	"km/render/graph"
	"km/render/internal/resolve"
)

// Uses lists the tables that a mapping or a procedure names, as far as it can be rendered.
func (r *Renderer) Uses(m *km.Mapping) km.Uses {
	return r.uses.get(m, func() km.Uses {
		if m.Procedure != nil {
			return r.build(m, nil, (*builder).load).uses
		}
		uses := r.project.UsesOf(m)
		for _, source := range m.Sources {
			inQuery := r.UsesOfQuery(m, source.Value)
			uses.Reads, uses.Spelled = append(uses.Reads, inQuery.Reads...), append(uses.Spelled, inQuery.Spelled...)
		}
		return uses
	})
}

// UsesOfQuery is Uses for one source. It is empty for a table.
func (r *Renderer) UsesOfQuery(m *km.Mapping, source km.Source) km.Uses {
	if !source.Query.Stated() {
		return km.Uses{}
	}
	engine := r.borrowEngine()
	defer r.returnEngine(engine)
	sql, _ := resolve.RenderQuery(r.project, m, source, r.setting(&graph.Node{Mapping: m}, engine)) // rendering the mapping reports it
	spelled := engine.Included.Tables
	return km.Uses{Reads: withoutRepeats(slices.Concat(spelled, source.Ref.Connection.NamedIn(sql))), Spelled: spelled}
}

func withoutRepeats(refs []km.TableRef) []km.TableRef {
	seen := map[string]bool{}
	return slices.DeleteFunc(refs, func(ref km.TableRef) bool {
		repeated := seen[ref.Place()]
		seen[ref.Place()] = true
		return repeated
	})
}
