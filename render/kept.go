package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/km/schema"
)

// keepTables fits a plan to a connection with work_tables: kept. What would create a table, or index it, is left
// to a DBA. What would drop it empties it. Any other DDL is a mistake.
func (b *builder) keepTables(steps []step) []step {
	if b.Standalone { // its DDL is not about km's tables
		return steps
	}
	if b.Connection.KeepsWorkTables() {
		b.plan.Kept = &plan.Kept{Routine: b.ownQuery("kept routine").SQL, Login: b.ownQuery("login")}
		b.plan.Kept.RoutineName = b.ownFragment(b.Connection, "kept routine name")
		for i := range steps {
			b.noteKeptTable(&steps[i], steps)
		}
		steps = b.withoutDDL(steps)
		b.keepOwnTables()
	}
	for _, s := range steps {
		b.refuseDDL(s)
	}
	return steps
}

// noteKeptTable lists the table that a step creates, if that can be done once and for all.
func (b *builder) noteKeptTable(s *step, steps []step) {
	name, create := s.Effect.Creates, s.Main()
	if name.Table == "" || s.Phase == plan.Apply || len(create.Pastes) > 0 || b.plan.Kept.Table(name) != nil {
		return
	}
	table := plan.KeptTable{Name: name, DDL: []string{create.SQL}, Lasting: true}
	if s.parsed == nil { // create: true
		b.addKeptTable(table)
		return
	}
	definitions := s.parsed.ColumnDefinitions()
	if definitions == nil {
		return
	}
	dropped := slices.ContainsFunc(steps, func(other step) bool { return other.Effect.OnlyDrops && name.Among(other.Effect.Clears) })
	table.Lasting = !dropped || name.Among([]schema.Name{b.Work.Errors, b.Work.Summary, b.Target.Name})
	if errors, isErrors := s.Action.(plan.KeepErrors); isErrors {
		table.Columns = errors.Columns
	} else if !table.Lasting {
		table.Columns = b.columnsOf(definitions)
	}
	b.addKeptTable(table)
}

func (b *builder) addKeptTable(table plan.KeptTable) {
	if !table.Lasting {
		d, name := b.Dialect, table.Name
		owner := strings.TrimSuffix(strings.TrimSuffix(name.SQL(d), d.Quote(name.Table)), ".")
		if settle := b.ownQuery("settle kept table", name.SQL(d), owner, d.Quote(name.Table)); settle.SQL != "" {
			table.DDL = append(table.DDL, settle.SQL)
		}
	}
	b.plan.Kept.Tables = append(b.plan.Kept.Tables, table)
}

func (b *builder) columnsOf(definitions []sqlscan.ColumnDefinition) []schema.Column {
	var columns []schema.Column
	for _, definition := range definitions {
		columnType, _ := b.Dialect.ParseType(definition.Type) // one that km does not know is not compared
		columnType.Name = definition.Type
		columns = append(columns, schema.Column{Name: km.StoredName(b.Dialect, definition.Name.Text), Type: columnType})
	}
	return columns
}

// withoutDDL rewrites or removes the steps whose DDL concerns one kept table.
func (b *builder) withoutDDL(steps []step) []step {
	var left []step
	made := map[*plan.KeptTable]bool{}
	for _, s := range steps {
		table := b.keptSubject(s)
		switch {
		case table == nil:
		case s.Effect.Creates.MayBe(table.Name):
			if made[table] = true; table.Lasting {
				continue
			}
			b.emptyInstead(&s, table)
		case len(s.moves) == 1 && s.moves[0] == sqlscan.Move{From: sqlscan.Place{Table: s.moves[0].From.Table}}:
			if !made[table] && !table.Lasting {
				continue // the step that would create it empties it
			}
			b.emptyInstead(&s, table)
		case s.parsed.Kind == sqlscan.Statistics:
			analyze := b.ownQuery("analyze kept table", table.Name.SQL(b.Dialect))
			if s.Action = (plan.Execute{Statement: analyze}); analyze.SQL == "" || table.Lasting {
				continue
			}
		case len(s.moves) == 0 && onlyTunes(s.parsed):
			if sql := b.withIndexName(s.Main().SQL, table.Name); !slices.Contains(table.DDL, sql) {
				table.DDL = append(table.DDL, sql)
			}
			continue
		}
		left = append(left, s)
	}
	return left
}

var namelessIndex = regexp.MustCompile(`(?im)^create\s+index\s+(on)\s`)

// withIndexName names an index that has no name, so that the script can tell whether it is there.
func (b *builder) withIndexName(sql string, table schema.Name) string {
	match := namelessIndex.FindStringSubmatchIndex(sql)
	if match == nil {
		return sql
	}
	on := match[2]
	return sql[:on] + b.Dialect.Quote(b.Dialect.Shorten(table.Table, sql, b.Connection.NameLimit)) + " " + sql[on:]
}

// keptSubject returns the kept table that is all that a step's DDL names, or nil. The target counts only for its CREATE.
func (b *builder) keptSubject(s step) *plan.KeptTable {
	if table := b.plan.Kept.Table(s.Effect.Creates); table != nil {
		return table
	}
	objects := s.Effect.Objects
	if s.parsed == nil || !isDDL(s.parsed) || s.Effect.Opaque || len(objects) == 0 || objects[0].MayBe(b.Target.Name) ||
		slices.ContainsFunc(objects, func(other schema.Name) bool { return !other.MayBe(objects[0]) }) {
		return nil
	}
	return b.plan.Kept.Table(objects[0])
}

func isDDL(parsed *sqlscan.Statement) bool {
	return parsed.Kind == sqlscan.DDL || parsed.Kind == sqlscan.Truncate || parsed.Kind == sqlscan.Statistics
}

// onlyTunes reports whether DDL leaves a table's columns and rules alone, so that it can run once, before there are rows.
func onlyTunes(parsed *sqlscan.Statement) bool {
	return parsed.Kind == sqlscan.DDL && !parsed.HasClause("add", "drop", "modify", "rename", "column", "unique", "enable", "disable")
}

func (b *builder) emptyInstead(s *step, table *plan.KeptTable) {
	s.Name += " (kept, so emptied)"
	s.Action, s.Then.Ignore, s.moves = plan.Execute{Statement: b.emptying(table.Name, table.Lasting)}, nil, nil
	s.Review.FromProject = s.Review.FromProject || b.engine.Included.FromProject
}

func (b *builder) emptying(table schema.Name, lasting bool) plan.Statement {
	if lasting {
		return b.ownQuery("delete all", table.SQL(b.Dialect))
	}
	return b.ownQuery("empty kept table", table.SQL(b.Dialect))
}

// keepOwnTables does the same for the tables that km makes between a module's steps.
func (b *builder) keepOwnTables() {
	for i := range b.plan.Siblings {
		sibling := &b.plan.Siblings[i]
		sibling.Drop, sibling.Create = b.emptying(sibling.Flow, false), plan.Statement{}
	}
	r, flow := b.plan.Replay, b.plan.Kept.Table(b.Work.Flow)
	if r == nil || flow == nil {
		return
	}
	columns := append(slices.Clone(flow.Columns), schema.Column{Name: b.Dialect.Fold(plan.PartColumn), Type: b.Dialect.IntegerType()})
	var definitions []string
	for _, c := range columns {
		definitions = append(definitions, b.Dialect.Quote(c.Name)+" "+c.Type.Name)
	}
	create := b.ownQuery("create kept table", r.Held.SQL(b.Dialect), definitions)
	b.addKeptTable(plan.KeptTable{Name: r.Held, DDL: []string{create.SQL, r.Index.SQL}, Columns: columns})
	r.Drop, r.Create, r.Index, r.ClearFlow = b.emptying(r.Held, false), plan.Statement{}, plan.Statement{}, b.emptying(b.Work.Flow, false)
}

func (b *builder) refuseDDL(s step) {
	for _, statement := range s.Action.Statements() {
		c := b.plan.Connections[statement.Connection]
		if !c.KeepsTables {
			continue
		}
		parsed, _ := sqlscan.Parse(c.Dialect, statement.SQL) // it has been scanned before
		if slices.ContainsFunc(parsed.Parts(), isDDL) || len(parsed.Moves()) > 0 {
			b.report(cmp.Or(s.written, &km.Step{}).Pos, km.CodeNeedsDDL,
				"step %q needs DDL or gathers statistics, and connection %s has work_tables: kept, where km does neither%s",
				s.Name, c.Name, switchedOnBy(s.written))
		}
	}
}

func switchedOnBy(written *km.Step) string {
	if written == nil || !written.When.Stated() {
		return ""
	}
	return "; it runs when: " + written.When.Value
}
