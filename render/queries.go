package render

import (
	"slices"

	"km/km"
	"km/km/plan"
	"km/render/graph"
	"km/render/internal/resolve"
)

// QueryPlan renders a plan whose last step is a source's query, with no rows. It needs no model of any table.
func (r *Renderer) QueryPlan(m *km.Mapping, source km.Source) (*plan.Plan, error) {
	engine := r.borrowEngine()
	defer r.returnEngine(engine)
	b := r.newBuilder(engine, &graph.Node{Mapping: m})
	b.Mapping = (&resolve.Mapping{Written: m, Project: r.project, IKM: &km.Module{}}).On(source.Ref.Connection)
	b.startPlan()
	sql, err := resolve.RenderQuery(r.project, m, source, r.setting(b.node, engine))
	b.addProblem(source.Query.Pos, err)
	b.plan.Steps = []plan.Step{{Name: "Describe the query", Action: plan.Execute{Statement: b.withNoRows(sql, source.Query.Pos, b.Connection)}}}
	for _, refresh := range slices.Backward(b.refreshSteps()) {
		b.plan.Steps = slices.Insert(b.plan.Steps, 0, refresh.Step)
	}
	b.listVariables()
	return b.plan, b.problems.Err()
}

// NeedsQueryModel reports whether a mapping cannot be rendered without the types of a query's columns.
func (r *Renderer) NeedsQueryModel(m *km.Mapping) bool {
	return slices.ContainsFunc(r.build(m, nil, func(*builder) {}).problems, func(p km.Problem) bool { return p.Code == km.CodeNoQueryModel })
}

func (b *builder) withNoRows(sql string, pos km.Pos, on *km.Connection) plan.Statement {
	query := b.statement(km.Text{Value: sql, Pos: pos}, on, nil).Statement
	query.SQL = "select * from (\n" + query.SQL + "\n) Q where 1 = 0"
	return query
}
