package workflow

import (
	"context"
	"slices"

	"km/km"
	"km/km/schema"
	"km/render"
	"km/runner"
)

func describeQuery(ctx context.Context, r *runner.Runner, renderer *render.Renderer, m *km.Mapping, source km.Source) ([]schema.Column, error) {
	p, err := renderer.QueryPlan(m, source)
	if err != nil {
		return nil, err
	}
	return r.DescribeQuery(ctx, p)
}

func queriesOf(m *km.Mapping) km.Map[km.Source] {
	if len(m.Problems) > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Sources), func(source km.Entry[km.Source]) bool { return !source.Value.Query.Stated() })
}

// adoptQueries asks the databases for the columns of the queries that have no model, and need one. No other is asked,
// since it is to have the plan that its golden file has.
func (l *live) adoptQueries(ctx context.Context, mappings []*km.Mapping) {
	renderer := render.New(l.project, render.Options{})
	for _, m := range mappings {
		for _, source := range queriesOf(m) {
			query := m.Query(source)
			if model, err := l.project.QueryModel(query); model != nil || err != nil {
				continue
			}
			if followsLive := m.Evolve && !l.project.HasModels(query.Connection); !followsLive && !renderer.NeedsQueryModel(m) {
				continue
			}
			if columns, err := describeQuery(ctx, l.runner, renderer, m, source.Value); err != nil {
				l.queryErrs[m.Name] = err
			} else {
				l.project.AdoptQuery(query, columns)
			}
		}
	}
}
