package runner

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// catalogLife is how long a look at a dictionary is trusted. It lets hundreds
// of small mappings share one, and a long night still see what changed meanwhile.
const catalogLife = time.Minute

// catalog remembers what dictionaries said.
type catalog struct {
	mutex   sync.Mutex
	entries map[catalogKey]catalogEntry
}

type catalogKey struct{ database, schema, lowerName string }

type catalogEntry struct {
	tables []*schema.Table // all whose names differ only in case; none if it is missing
	read   time.Time
}

func keyOf(database string, name schema.Name) catalogKey {
	return catalogKey{database, name.Schema, strings.ToLower(name.Table)}
}

// load reads those of the tables that are not known, with one look at each schema.
func (c *catalog) load(ctx context.Context, conn driver.Conn, database string, names []schema.Name) error {
	for schemaName, tables := range c.unknown(database, names) {
		found, err := conn.Tables(ctx, schemaName, tables)
		if err != nil {
			return err
		}
		c.store(database, schemaName, tables, found)
	}
	return nil
}

func (c *catalog) unknown(database string, names []schema.Name) map[string][]string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	bySchema, listed := map[string][]string{}, map[catalogKey]bool{}
	for _, name := range names {
		if key := keyOf(database, name); !listed[key] && time.Since(c.entries[key].read) > catalogLife {
			bySchema[name.Schema], listed[key] = append(bySchema[name.Schema], name.Table), true
		}
	}
	return bySchema
}

func (c *catalog) store(database, schemaName string, asked []string, found []*schema.Table) {
	entries, now := map[catalogKey]catalogEntry{}, time.Now()
	for _, table := range asked {
		entries[keyOf(database, schema.Name{Schema: schemaName, Table: table})] = catalogEntry{read: now}
	}
	for _, table := range found {
		key := keyOf(database, schema.Name{Schema: schemaName, Table: table.Table})
		entries[key] = catalogEntry{append(entries[key].tables, table), now}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil {
		c.entries = map[catalogKey]catalogEntry{}
	}
	maps.Copy(c.entries, entries)
}

// matches returns the loaded tables whose names match ignoring case.
func (c *catalog) matches(database string, name schema.Name) []*schema.Table {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.entries[keyOf(database, name)].tables
}

func (c *catalog) forget(database string, name schema.Name) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.entries, keyOf(database, name))
}

func (c *catalog) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries = nil
}

// Dictionary is what a connection's dictionary says of some tables.
type Dictionary struct {
	OwnSchema string // the login's
	Tables    []*schema.Table
}

// Describe reads tables from a dictionary; those that are missing are left out.
// A name with no Table stands for all in its schema. The next run starts from
// this look, and does not take another. create allows a missing database file to be made.
func (r *Runner) Describe(ctx context.Context, c plan.Connection, create bool, names []schema.Name) (Dictionary, error) {
	var dictionary Dictionary
	err := r.With(ctx, c, create, func(conn driver.Conn) error {
		dictionary.OwnSchema = conn.Info().Schema
		db, seen := dictionaryOf(c), map[*schema.Table]bool{}
		var single []schema.Name
		for _, name := range names {
			if name.Table != "" {
				single = append(single, name)
				continue
			}
			all, err := conn.Tables(ctx, name.Schema, nil)
			if err != nil {
				return err
			}
			r.catalog.store(db, name.Schema, nil, all)
			for _, table := range all {
				single = append(single, schema.Name{Schema: name.Schema, Table: table.Table})
			}
		}
		err := r.catalog.load(ctx, conn, db, single)
		for _, name := range single {
			for _, table := range r.catalog.matches(db, name) {
				if !seen[table] {
					dictionary.Tables, seen[table] = append(dictionary.Tables, table), true
				}
			}
		}
		return err
	})
	return dictionary, err
}

// tablesOf lists, by connection, the tables that a run of the plan looks up.
func tablesOf(p *plan.Plan) map[string][]schema.Name {
	home := p.Target.Connection
	names := map[string][]schema.Name{home: append(p.Work.Tables(), p.Target.Name, p.Work.Summary)}
	for _, source := range p.Sources {
		names[source.Connection] = append(names[source.Connection], source.Name)
	}
	return names
}

func createsTarget(p *plan.Plan, connection string) bool {
	return p.Target.Created && p.Target.Connection == connection
}

// prefetch reads the dictionaries for all plans at once. Whatever fails here fails again, and is reported, for the mappings that need it.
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
