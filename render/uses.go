package render

import (
	"slices"

	"km/km"
	"km/km/plan"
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

// QueryPlan renders a plan whose one step is a source's query, with no rows. It needs no model of any table.
func (r *Renderer) QueryPlan(m *km.Mapping, source km.Source) (*plan.Plan, error) {
	engine := r.borrowEngine()
	defer r.returnEngine(engine)
	b := r.newBuilder(engine, &graph.Node{Mapping: m})
	b.Mapping = (&resolve.Mapping{Written: m, Project: r.project, IKM: &km.Module{}}).On(source.Ref.Connection)
	b.startPlan()
	sql, err := resolve.RenderQuery(r.project, m, source, r.setting(b.node, engine))
	b.addProblem(source.Query.Pos, err)
	query := b.statement(km.Text{Value: sql, Pos: source.Query.Pos}, b.Connection, nil)
	query.SQL = "select * from (\n" + query.SQL + "\n) Q where 1 = 0"
	b.plan.Steps = []plan.Step{{Name: "Describe the query", Action: plan.Execute{Statement: query.Statement}}}
	b.listVariables()
	return b.plan, b.problems.Err()
}

// NeedsQueryModel reports whether a mapping cannot be rendered without the types of a query's columns.
func (r *Renderer) NeedsQueryModel(m *km.Mapping) bool {
	return slices.ContainsFunc(r.build(m, nil, func(*builder) {}).problems, func(p km.Problem) bool { return p.Code == km.CodeNoQueryModel })
}
