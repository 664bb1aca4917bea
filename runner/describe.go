package runner

import (
	"context"
	"maps"
	"slices"
	"sync"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// Dictionary is what a connection's dictionary says of some tables.
type Dictionary struct {
	OwnSchema string // the login's
	Tables    []*schema.Table
}

// Describe reads tables from a dictionary; those that are missing are left out.
// A name with no Table stands for all in its schema. The next run starts from
// this look, and does not take another. create allows a missing database file to be made.
func (r *Runner) Describe(ctx context.Context, c plan.Connection, create bool, names []schema.Name) (dictionary Dictionary, err error) {
	err = r.pool.With(ctx, c, create, func(source driver.Source) error {
		dictionary.OwnSchema = source.Info().Schema
		dictionary.Tables, err = r.catalog.Describe(ctx, c, source, names)
		return err
	})
	return dictionary, err
}

// tablesOf lists, by connection, the tables that a run of the plan looks up.
func tablesOf(p *plan.Plan) map[string][]schema.Name {
	names := map[string][]schema.Name{}
	if p.Target != nil {
		names[p.Connection] = append(p.Work.All(), p.Target.Name)
	}
	if p.Replay != nil && !p.OwnConnection().Dialect.UndoesDDL() {
		names[p.Connection] = append(names[p.Connection], p.Replay.Held)
	}
	if p.Kept != nil {
		names[p.Connection] = append(names[p.Connection], keptNames(p)...)
	}
	for _, source := range p.Sources {
		names[source.Connection] = append(names[source.Connection], source.Name)
	}
	return names
}

func createsTarget(p *plan.Plan, connection string) bool {
	if p.Target == nil {
		return connection == p.Connection && p.Has(func(s *plan.Step) bool { return s.Effect.Creates.Table != "" })
	}
	return p.Target.Created && p.Target.Connection == connection
}

// prefetch reads the dictionaries for all plans at once. Whatever fails here fails
// again, and is reported, for the mappings that need it.
func (r *Runner) prefetch(ctx context.Context, plans []*plan.Plan) {
	names, connections, create := map[string][]schema.Name{}, map[string]plan.Connection{}, map[string]bool{}
	for _, p := range plans {
		for name, tables := range tablesOf(p) {
			names[name], connections[name] = append(names[name], tables...), p.Connections[name]
			create[name] = create[name] || createsTarget(p, name)
		}
	}
	var all sync.WaitGroup
	for _, name := range slices.Sorted(maps.Keys(names)) {
		all.Go(func() { _, _ = r.Describe(ctx, connections[name], create[name], names[name]) })
	}
	all.Wait()
}
