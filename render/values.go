package render

import (
	"cmp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/internal/base/suggest"
	"km/km"
	"km/km/plan"
)

// isPastedByRun is false of the other variables: they are pasted already, and what they brought is not pasted into.
func (b *builder) isPastedByRun(name string) bool {
	if variable := b.Project.Variables.Get(name); variable != nil {
		return variable.Refresh.Stated() && b.Project.HasValue(name)
	}
	return plan.IsRunValue(name) || b.Project.HasValue(name)
}

// pasteTotals makes pastes of the binds for totals, since PostgreSQL could not add up two binds that have no type.
func pasteTotals(tokens []sqlscan.Token, rowBinds *bindNames) (found bool) {
	for i, t := range tokens {
		if t.Kind == sqlscan.Bind && plan.TotalNamed(t.Name()) != "" && (rowBinds == nil || !containsFold(rowBinds.names, t.Name())) {
			tokens[i], found = sqlscan.Token{Kind: sqlscan.Paste, Text: "#" + t.Name()}, true
		}
	}
	return found
}

// paste fills in the variables whose values are known. The others stay for the run to paste.
func (b *builder) paste(tokens []sqlscan.Token, conn *km.Connection, pos km.Pos) ([]sqlscan.Token, error) {
	for _, t := range tokens {
		for _, name := range sqlscan.Pastes([]sqlscan.Token{t}) {
			if t.Kind == sqlscan.Paste && !b.use(name) {
				b.unknownValue(pos, "#", name, nil)
			} else if b.Project.HasValue(name) {
				b.use(name)
			}
		}
	}
	sql, err := sqlscan.PasteValues(tokens, func(name string) (string, bool) {
		entry := b.Project.Variables.Entry(name)
		if entry == nil || entry.Name != name || entry.Value.Refresh.Stated() {
			return "", false
		}
		return entry.Value.Default.Value, true
	})
	if err != nil {
		return nil, err
	}
	return sqlscan.Scan(conn.Dialect, sql)
}

// use notes that the plan needs a value, and reports whether the project or the run has one of that very name.
func (b *builder) use(name string) bool {
	switch {
	case plan.IsRunValue(name):
		return true
	case !b.Project.HasValue(name):
		return false
	case plan.IsNextValue(name):
		b.useSequence(strings.TrimSuffix(name, plan.NextValue))
	default:
		b.variables[name] = true
	}
	return true
}

func (b *builder) unknownValue(pos km.Pos, sigil, name string, columns []string) {
	known := slices.Concat(b.Project.Variables.Names(), columns, []string{plan.RunID, plan.RunTime}, plan.TotalNames())
	for _, sequence := range b.Project.Sequences.Names() {
		known = append(known, sequence+plan.NextValue)
	}
	b.report(b.whereWritten(sigil+name, pos), km.CodeUnknownBind,
		"%s%s is no variable, sequence or source column%s", sigil, name, suggest.Hint(name, known))
}

// whereWritten returns the line of the mapping that holds a text, or else pos.
func (b *builder) whereWritten(text string, pos km.Pos) km.Pos {
	written := slices.Concat([]km.Text{b.Written.Filter, b.Written.Scope, b.Written.Having, b.Written.Dedupe}, b.Written.GroupBy)
	for _, c := range b.Written.Columns {
		written = append(written, c.Value.Expr)
	}
	for _, c := range b.Written.Checks {
		written = append(written, c.Value)
	}
	for _, s := range b.Written.Sources {
		written = append(written, s.Value.Query, s.Value.On)
	}
	if i := slices.IndexFunc(written, func(t km.Text) bool { return strings.Contains(t.Value, text) }); i >= 0 {
		return written[i].Pos
	}
	return pos
}

// checkBinds reports binds that nothing supplies, and returns whether any draws from a sequence.
func (b *builder) checkBinds(binds []string, pos km.Pos, rowBinds *bindNames) (draws bool) {
	columns := cmp.Or(rowBinds, &bindNames{})
	fromRows := make(map[string]bool, len(columns.names))
	for _, name := range columns.names {
		fromRows[strings.ToUpper(name)] = true
	}
	for _, name := range binds {
		switch {
		case fromRows[strings.ToUpper(name)], containsFold(b.setBinds, name):
		case b.use(name):
			draws = draws || plan.IsNextValue(name)
		case !columns.open:
			b.unknownValue(pos, ":", name, columns.names)
		}
	}
	return draws
}

// refreshSteps makes a step for each variable in use that a query gives its value.
func (b *builder) refreshSteps() []step {
	var steps []step
	// Backwards, since a query may use the variables declared before its own.
	for _, entry := range slices.Backward(b.Project.Variables) {
		if variable := entry.Value; b.variables[entry.Name] && variable.Refresh.Stated() {
			conn := b.Project.Connections.Get(variable.Connection.Value)
			sql, tables, err := b.Project.ExpandTables(variable.Refresh.Value)
			for _, table := range tables {
				err = cmp.Or(err, table.Value.CheckReach(conn))
			}
			b.addProblem(variable.Refresh.Pos, err)
			query := b.statement(km.Text{Value: sql, Pos: variable.Refresh.Pos}, conn, nil)
			s := b.ownStep("Refresh "+entry.Name, plan.Refresh{Statement: query.Statement, Variable: entry.Name})
			s.Review.FromProject = true
			if query.parsed != nil {
				b.addReach(&s.Effect.Reach, query)
			}
			steps = slices.Insert(steps, 0, s)
		}
	}
	return steps
}

func (b *builder) listVariables() {
	for _, entry := range b.Project.Variables {
		variable := entry.Value
		if !b.variables[entry.Name] || variable.Refresh.Stated() && !variable.Default.Stated() {
			continue
		}
		if !variable.Default.Stated() {
			b.problems.Addf(entry.Pos, "variable %s has no value; give it a default, or --var %[1]s=VALUE", entry.Name)
		}
		b.plan.Variables = append(b.plan.Variables, plan.Variable{
			Name: entry.Name, Value: variable.Default.Value, Number: variable.Default.Kind == km.NumberScalar, Refreshed: variable.Refresh.Stated(),
		})
	}
}
