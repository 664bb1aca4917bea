package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/session"
)

// DescribeQuery returns the columns of the query that is a plan's last step.
func (r *Runner) DescribeQuery(ctx context.Context, p *plan.Plan) ([]schema.Column, error) {
	sessions := session.NewSet(r.pool, false)
	defer sessions.Release(ctx)
	t := newTask(&run{runner: r}, sessions, p)
	if err := sessions.Connect(ctx, p.OwnConnection(), false); err != nil {
		return nil, err
	}
	if err := t.setValues(ctx); err != nil {
		return nil, err
	}
	return t.columnsOf(ctx, sessions.Main, p.Steps[len(p.Steps)-1].Main())
}

// refreshAhead gives the variables their values where that changes nothing, since a pasted one decides the type of its expression.
func (t *task) refreshAhead(ctx context.Context) {
	for i := range t.plan.Steps {
		step := &t.plan.Steps[i]
		if refresh, is := step.Action.(plan.Refresh); is && !step.Effect.Draws && len(step.Effect.Objects) == 0 {
			_ = t.refresh(ctx, step, refresh) // it may read a table that is yet to be made
		}
	}
}

// columnsOf describes a query. A variable that has no value yet is NULL, and of two columns of one name the first counts.
func (t *task) columnsOf(ctx context.Context, from driver.Source, query plan.Statement) (columns []schema.Column, err error) {
	if len(query.Pastes) > 0 {
		t.refreshAhead(ctx)
	}
	blank := &task{plan: t.plan, values: map[string]driver.Value{}}
	for _, name := range query.Binds {
		blank.values[name] = driver.Value{Null: true}
	}
	for _, name := range query.Pastes {
		blank.values[name] = driver.Text("null")
	}
	maps.Copy(blank.values, t.values)
	statement, err := blank.fill(nil, query)
	if err != nil {
		return nil, err
	}
	rows, err := from.Query(ctx, statement)
	if err != nil {
		return nil, err
	}
	for _, column := range rows.Columns() {
		if !slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Name == column.Name }) {
			columns = append(columns, schema.Column{Name: column.Name, Type: column.Type})
		}
	}
	return columns, rows.Close()
}

// checkQueries stops a task whose query gives wider values than its plan was rendered for, since those would be rounded or cut.
func (t *task) checkQueries(ctx context.Context) error {
	for _, query := range t.plan.Queries {
		from, err := t.reader(ctx, query.Connection)
		if err != nil {
			return err
		}
		live, _ := t.columnsOf(ctx, from, query.Statement) // the step that reads it tells better why it fails
		for _, have := range live {
			if want := query.Columns.Column(have.Name); want != nil && want.Type.Narrows(have.Type) {
				return fmt.Errorf("column %s of the query is %s by now, and not %s; if the query has a model, `km reverse %s %s` updates it; then run again",
					have.Name, have.Type, want.Type, query.Connection, t.plan.Name)
			}
		}
	}
	return nil
}
