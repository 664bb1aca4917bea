package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/guard"
	"km/runner/internal/state"
)

// OwnTables returns the names of the KM_ tables in a connection's work schema, and the statements that make them.
func OwnTables(c plan.Connection) (names []schema.Name, ddl []string) {
	store := state.In(c)
	return store.Names(), store.DDL()
}

// checkKept stops a group whose kept tables are missing or no longer fit it, and says what mends them all.
func (g *group) checkKept(ctx context.Context) error {
	keeping := slices.DeleteFunc(slices.Clone(g.tasks), func(t *task) bool { return t.plan.Kept == nil })
	for _, t := range keeping {
		if err := g.on(t, func() error { return t.findKept(ctx) }); err != nil {
			return err
		}
	}
	var messages []string
	for _, t := range keeping {
		message, err := t.describeMisfits(ctx)
		if err != nil {
			return err
		} else if message != "" {
			g.culprit, messages = t, append(messages, message)
		}
	}
	if messages == nil {
		return nil
	}
	return guard.Refusef("%s", strings.Join(messages, "\n"))
}

func (t *task) findKept(ctx context.Context) error {
	if err := t.sessions.Connect(ctx, t.plan.OwnConnection(), false); err != nil {
		return err
	}
	names := keptNames(t.plan)
	if err := t.describe(ctx, t.plan.Connection, names); err != nil {
		return err
	}
	if i := slices.IndexFunc(names, func(name schema.Name) bool { return t.find(name) == nil }); i >= 0 {
		return guard.Refusef("connection %s has work_tables: kept, and its login finds no table %s; "+
			"`km render --ddl --grant-to LOGIN` prints what a DBA has to run", t.plan.Connection, names[i])
	}
	return nil
}

func keptNames(p *plan.Plan) (names []schema.Name) {
	for _, table := range p.Kept.Tables {
		names = append(names, table.Name)
	}
	return append(names, state.In(p.OwnConnection()).Names()...)
}

func (t *task) fits(ctx context.Context, table plan.KeptTable) bool {
	live := t.find(table.Name)
	if table.Lasting {
		return takesErrors(live, table.Columns)
	}
	return slices.EqualFunc(live.Columns, table.Columns, func(have, want schema.Column) bool {
		switch {
		case !strings.EqualFold(have.Name, want.Name):
			return false
		case strings.EqualFold(have.Type.Name, want.Type.Name):
			return true
		case want.Type.Kind == dialect.Other || want.Type.Kind == dialect.Unknown:
			return t.hasType(ctx, table.Name, have.Name, want.Type.Name)
		}
		return have.Type.Same(want.Type)
	})
}

// hasType asks the database, which alone knows all the spellings of such types as arrays and enums.
func (t *task) hasType(ctx context.Context, table schema.Name, column, typeName string) bool {
	d := t.plan.OwnConnection().Dialect
	if d.IsFile() {
		return false // SQLite keeps a type's name as it was written
	}
	sql := fmt.Sprintf("select %s, cast(null as %s) from %s where 1 = 0", d.Quote(column), typeName, table.SQL(d))
	rows, err := t.sessions.Main.Query(ctx, driver.Statement{SQL: sql})
	if err != nil {
		return true // it cannot tell, as of serial, which is no type to cast to
	}
	defer rows.Close()
	return rows.Columns()[0].Type.Name == rows.Columns()[1].Type.Name
}

// describeMisfits returns "" where all of a task's kept tables fit it, and otherwise a message with the DDL that mends them.
func (t *task) describeMisfits(ctx context.Context) (string, error) {
	misfits := slices.DeleteFunc(slices.Clone(t.plan.Kept.Tables), func(table plan.KeptTable) bool { return t.fits(ctx, table) })
	if len(misfits) == 0 {
		return "", nil
	}
	d := t.plan.OwnConnection().Dialect
	login, err := t.login(ctx)
	if err != nil {
		return "", err
	}
	var names, drops, creates []string
	for _, table := range misfits {
		live := t.find(table.Name)
		if live.Column(plan.ReasonColumn) == nil && slices.ContainsFunc(table.Columns, isReason) && table.Name.MayBe(t.plan.Work.Flow) {
			return fmt.Sprintf("%s is no table of km's, perhaps ODI's%s", table.Name, otherNames), nil
		}
		names, creates = append(names, table.Name.String()), append(creates, table.DDL...)
		if table.Lasting {
			_, rename, copyRows := t.renewErrorTable(live, table.Columns)
			drops, creates = append(drops, rename), append(creates, copyRows)
		} else {
			drops = append(drops, d.DropTable(table.Name.SQL(d)))
		}
		if login != "" && (d.GrantsSchemas() || login != live.Schema) {
			creates = append(creates, d.Grant(dialect.RowRights, table.Name.SQL(d), login))
		}
		if login != "" && table.HasSequence() {
			creates = append(creates, d.GrantSequencesOf(table.Name.SQL(d), login))
		}
	}
	statements := slices.DeleteFunc(append(drops, creates...), func(sql string) bool { return sql == "" })
	return fmt.Sprintf("%s no longer fits its kept %s; have a DBA run this, which loses no rejected row:\n%s",
		t.plan.Name, strings.Join(names, ", "), strings.TrimSpace(d.Script(d.Committed(statements)...))), nil
}

func isReason(c schema.Column) bool { return strings.EqualFold(c.Name, plan.ReasonColumn) }

// login returns "" where the database has no logins.
func (t *task) login(ctx context.Context) (string, error) {
	if t.plan.Kept.Login.SQL == "" {
		return "", nil
	}
	found, err := t.fetch(ctx, nil, t.plan.Kept.Login, 1)
	if err != nil {
		return "", err
	}
	return found.Rows[0][0].Text, nil
}
