package ddl

import (
	"slices"
	"strings"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// grants collects the rights that a login needs in one database.
type grants struct {
	dialect    dialect.Dialect
	grantee    string
	statements []string
}

func (g *grants) add(rights, object string) {
	g.statements = append(g.statements, g.dialect.Grant(rights, object, g.grantee))
}

// on grants rights on an object of a schema, unless that schema is the login itself.
func (g *grants) on(rights, schemaName, object string) {
	switch {
	case schemaName != "" && g.dialect.GrantsSchemas():
		g.add("usage", "schema "+g.dialect.Quote(schemaName))
	case schemaName == g.grantee:
		return
	}
	g.add(rights, object)
}

func (g *grants) onTables(rights string, tables ...schema.Name) {
	for _, table := range tables {
		g.on(rights, table.Schema, table.SQL(g.dialect))
	}
}

func (g *grants) forPlan(p *plan.Plan) {
	if p.Kept.Routine != "" {
		g.add("execute", "procedure "+p.Kept.RoutineName)
	}
	for _, table := range p.Kept.Tables {
		if g.onTables(dialect.RowRights, table.Name); table.HasSequence() {
			g.statements = append(g.statements, g.dialect.GrantSequencesOf(table.Name.SQL(g.dialect), g.grantee))
		}
	}
	for _, need := range p.Needs {
		g.onTables(dialect.RowRights, need.Table)
	}
	rights := dialect.RowRights
	if !p.Has(func(s *plan.Step) bool { return s.Effect.Target != nil && s.Effect.Target.Removes }) {
		rights = strings.TrimSuffix(rights, ", delete")
	}
	g.onTables(rights, p.Target.Name)
	if slices.ContainsFunc(p.Target.Columns, isNumbered) {
		g.statements = append(g.statements, g.dialect.GrantSequencesOf(p.Target.Name.SQL(g.dialect), g.grantee))
	}
	for _, key := range p.Target.ForeignKeys {
		g.onTables("select", key.Parent)
	}
	for _, source := range p.Sources {
		if p.Connections[source.Connection].URL == p.OwnConnection().URL {
			g.onTables("select", source.Name)
		}
	}
}

func (g *grants) forProcedure(p *plan.Plan) {
	grant := func(rights string, tables []plan.Origin) {
		for _, o := range tables {
			if p.Connections[o.Connection].URL == p.OwnConnection().URL {
				g.onTables(rights, o.Table)
			}
		}
	}
	grant("select", p.Procedure.Reads)
	grant(dialect.RowRights, p.Procedure.Writes)
}

func isNumbered(c schema.Column) bool {
	return c.Identity != schema.NoIdentity || strings.Contains(strings.ToLower(c.Default), "nextval")
}

func (g *grants) forSequences(p *plan.Plan, c plan.Connection) {
	for _, s := range p.Sequences {
		switch {
		case p.Connections[s.Connection].URL != c.URL, s.Stored != "":
		case s.Draw.SQL != "":
			g.onTables(g.dialect.SequenceRight(), s.Object)
		default:
			g.onTables("select, update", s.Object)
		}
	}
}
