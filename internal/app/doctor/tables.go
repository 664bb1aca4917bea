package doctor

import (
	"context"
	"slices"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// checkTables makes the checks with which a run starts, and has the database take each source query, for no rows.
func (e *exam) checkTables(ctx context.Context) (Check, error) {
	plans := slices.DeleteFunc(e.plans(), func(p *plan.Plan) bool { return e.hindered[p.Name] })
	if len(plans) == 0 && len(e.hindered) > 0 {
		return notTried("the privileges come first"), nil
	} else if len(plans) == 0 {
		return notTried("no mapping that can be rendered uses any"), nil
	}
	if e.server.readOnly != "" && slices.ContainsFunc(plans, func(p *plan.Plan) bool { return p.Kept != nil && p.Connection == e.Name }) {
		return Check{Verdict: Failed, Summary: e.server.readOnly}, nil // no scratch table will show it here
	}
	results, err := e.runner.Inspect(ctx, plans, e.Name)
	if err != nil {
		return Check{}, err
	}
	check, unfit := passed("as %s expect them, and every query is accepted", plural(len(plans), "mapping")), 0
	if len(plans) == 1 {
		check = passed("as the mapping expects them, and every query is accepted")
	}
	for i, p := range plans {
		for _, warning := range results[i].Warnings {
			check.warn(p.Name + ": " + warning)
		}
		if err = results[i].Err; err == nil {
			err = e.with(ctx, func(conn driver.Conn) error { return e.probe(ctx, conn, p) })
		}
		if ctx.Err() != nil {
			return check, ctx.Err()
		} else if err != nil {
			e.blame(&check, p.Name+": ", err)
			unfit++
			check.Summary = plural(unfit, "mapping") + " would stop"
		}
	}
	return check, nil
}

// probe finds what no dictionary shows: a policy that hides rows, a type that cannot be read, a mistake in an expression, a broken link.
func (e *exam) probe(ctx context.Context, conn driver.Conn, p *plan.Plan) error {
	for _, query := range queriesOf(p) {
		statement, ready := e.forNoRows(p, query)
		if !ready {
			continue
		}
		if _, err := conn.Fetch(ctx, statement, 1); err != nil {
			return err
		}
	}
	return nil
}

// probed is a query, and what to select from it.
type probed struct {
	plan.Statement
	selected string // all columns, where km would read them
}

// queriesOf lists the queries that read a plan's sources and its target.
func queriesOf(p *plan.Plan) []probed {
	var queries []probed
	for _, step := range p.Steps {
		switch action := step.Action.(type) {
		case plan.Compare:
			queries = append(queries, probed{action.Source.Statement, "*"}, probed{action.Target, "*"})
		case plan.Transfer:
			queries = append(queries, probed{action.Source.Statement, "*"})
		case plan.Refresh:
			queries = append(queries, probed{action.Statement, "1"})
		case plan.Execute:
			insert, err := sqlscan.Parse(p.Connections[action.Connection].Dialect, action.SQL)
			if err == nil && (step.Effect.Reads || step.Review.HoldsSource) && insert.Kind == sqlscan.Insert {
				action.SQL = insert.InsertedQuery()
				queries = append(queries, probed{action.Statement, "1"})
			}
		}
	}
	if !p.Has(func(s *plan.Step) bool { _, compares := s.Action.(plan.Compare); return compares }) {
		queries = append(queries, probed{p.Guard.CountInScope, "1"})
	}
	return slices.CompactFunc(queries, func(a, b probed) bool { return a.SQL == b.SQL })
}

// forNoRows wraps a query, unless it runs elsewhere or needs what only a run has.
func (e *exam) forNoRows(p *plan.Plan, query probed) (_ driver.Statement, ready bool) {
	parsed, err := sqlscan.Parse(e.Dialect, query.SQL)
	if err != nil || query.Connection != e.Name || query.Pastes != nil || parsed.Kind != sqlscan.Query ||
		len(parsed.Parts()) > 1 || parsed.Sequences() != nil || parsed.HasClause("for") ||
		slices.ContainsFunc(parsed.NamedTables(), func(name schema.Name) bool { return e.absent[name.String()] }) {
		return driver.Statement{}, false
	}
	binds := map[string]driver.Value{
		plan.RunID: {Kind: dialect.Text, Null: true}, plan.AttemptID: {Kind: dialect.Text, Null: true},
		plan.RunTime: {Kind: dialect.TimestampTZ, Null: true},
	}
	for _, variable := range p.Variables {
		value := driver.Value{Kind: dialect.Text, Text: variable.Value, Null: variable.Refreshed}
		if variable.Number {
			value.Kind = dialect.Decimal
		}
		binds[variable.Name] = value
	}
	ready = !slices.ContainsFunc(parsed.Binds(), func(name string) bool { _, known := binds[name]; return !known })
	return driver.Statement{SQL: "select " + query.selected + " from (\n" + parsed.String() + "\n) Q " + e.Dialect.NoRows(), Binds: binds}, ready
}
