// Package ddl writes what a DBA runs once, so that a connection with work_tables: kept needs no DDL at night.
package ddl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner"
	"km/runner/oracle"
)

// Script is the DDL for one connection. It creates what is missing, and changes no table that is there.
type Script struct {
	Connection string          `json:"connection"`
	Dialect    dialect.Dialect `json:"dialect"`
	Statements []string        `json:"statements"`
}

// Scripts returns a script for each connection of the plans that keeps its tables. With a grantee, each ends in its grants.
func Scripts(plans []*plan.Plan, grantee string) ([]Script, error) {
	connections := map[string]plan.Connection{}
	for _, p := range plans {
		for name, c := range p.Connections {
			storesHere := name == p.Connection ||
				slices.ContainsFunc(p.Sequences, func(s plan.Sequence) bool { return s.Connection == name && s.Stored != "" })
			if c.KeepsTables && storesHere {
				connections[name] = c
			}
		}
	}
	if len(connections) == 0 {
		return nil, errors.New("km makes and drops these mappings' tables itself; say work_tables: kept on the target's connection in km.yaml")
	}
	var scripts []Script
	for _, name := range slices.Sorted(maps.Keys(connections)) {
		scripts = append(scripts, scriptFor(connections[name], plans, grantee))
	}
	return scripts, nil
}

func scriptFor(c plan.Connection, plans []*plan.Plan, grantee string) Script {
	d := c.Dialect
	own, statements := ownTables(c)
	grants := grants{dialect: d, grantee: km.StoredName(d, grantee)}
	grants.onTables(dialect.RowRights, own...)
	for _, p := range plans {
		grants.forSequences(p, c)
		if p.Connection != c.Name {
			continue
		}
		if p.Procedure != nil {
			grants.forProcedure(p)
			continue
		}
		statements = append(statements, p.Kept.Routine)
		for _, table := range p.Kept.Tables {
			statements = append(statements, table.DDL...)
		}
		grants.forPlan(p)
	}
	for i, sql := range statements {
		statements[i] = d.IfMissing(sql)
	}
	if grantee != "" && d.HasSchemas() {
		statements = append(statements, grants.statements...)
	}
	return Script{c.Name, d, d.Committed(withoutRepeats(statements))}
}

func ownTables(c plan.Connection) (names []schema.Name, ddl []string) {
	names, ddl = runner.OwnTables(c)
	if c.Dialect.LockTable() != "" {
		ddl = append(ddl, oracle.LockTableDDL(c.WorkSchema))
	}
	return names, ddl
}

func withoutRepeats(statements []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(statements, func(sql string) bool {
		repeated := seen[sql]
		seen[sql] = true
		return repeated
	})
}

// String spells the script for the database's own shell.
func (s Script) String() string {
	return fmt.Sprintf("-- The tables of connection %s. Run this as the owner of its work schema.\n"+
		"-- It creates what is missing, and can be run again.\n\n%s", strings.Join(strings.Fields(s.Connection), " "), s.Dialect.Script(s.Statements...))
}
