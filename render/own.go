package render

import (
	"km/km"
	"km/km/plan"
	"km/km/schema"
)

// ownFragments are those that km itself includes, for the statements that it runs around a module's steps.
var ownFragments = []string{
	"create target", "drop table", "any row", "count all", "count in scope", "count outside", "count source", "count flow",
	"count rows", "live rows", "count updates", "count new values", "count old values", "count kept values",
	"count previous rejects", "drop rejects", "drop reject counts", "lock rows", "before probe",
	"preview counts", "preview inserts", "preview updates", "preview deletes", "rejects by rule", "rejected rows",
	"count flags", "keys astray", "differing rows", "create held rows", "index held rows", "hold rows", "count parts", "forget parts",
	"release parts", "create empty flow", "empty flow", "clear flow", "link circle", "rows that stay", "orphans in flow",
	"rows in the way", "vacate", "still vacated",
	"kept routine", "kept routine name", "settle kept table", "empty kept table", "delete all",
	"create kept table", "analyze kept table", "login", "rejects of this attempt",
	"plain source query", "stage rows", "stage keys", "source keys", "target keys", "place outside", "any row in scope",
	"first window", "next window", "window", "highest", "from the start", "up to the end", "no watermark", "count watermarks",
	"rejected watermarks", "leave out loaded keys", "leave out loaded rows", "delete retried errors",
	"table state", "count changed source rows", "count changed target rows", "count known keys", "count own writes",
	"count staged writes", "open rows", "source row is new", "place of old row", "doubt of row", "row was missed",
	"advance cell", "read cell", "draw values", "next value", "row number",
}

// ownFragment renders one of the ownFragments for a connection.
func (b *builder) ownFragment(conn *km.Connection, name string, args ...any) string {
	scope := b.scope(b.IKM)
	scope.Elsewhere = conn
	sql, err := b.engine.Include(scope, name, args...)
	b.addProblem(b.Written.Pos, err)
	return sql
}

// ownQuery is ownFragment for a whole statement on the target's connection.
func (b *builder) ownQuery(fragment string, args ...any) plan.Statement {
	return b.ownSQL(b.ownFragment(b.Connection, fragment, args...))
}

// kmItself stands in for the module in the steps that km adds.
const kmItself = "km"

func (b *builder) ownSQL(sql string) plan.Statement {
	return b.statement(km.Text{Value: sql, Pos: b.Written.Pos}, b.Connection, nil).Statement
}

// ownStep makes a step of km's own, whose action is what the engine rendered last.
func (b *builder) ownStep(name string, action plan.Action) step {
	return step{Step: plan.Step{
		Name: name, Module: kmItself, Phase: plan.Prepare, When: plan.Condition{Path: plan.Both}, Action: action,
		Review: plan.Review{FromProject: b.engine.Included.FromProject},
	}}
}

func (b *builder) createTarget() step {
	create := b.ownStep("Create target table", plan.Execute{Statement: b.ownQuery("create target")})
	create.When.UnlessExists, create.Then.Ignore = true, []string{"exists"}
	create.Effect.Reach = plan.Reach{Objects: []schema.Name{b.Target.Name}, Creates: b.Target.Name}
	create.Review.AltersTarget = true
	create.rank = -1 // before the refresh queries, which may read the target
	return create
}

// readErrors renders a query for the rows of an error table that has these columns.
func (b *builder) readErrors(fragment string, columns []schema.Column) plan.Statement {
	list, err := b.engine.ReadableList(b.scope(b.IKM), columns)
	b.addProblem(b.Written.Pos, err)
	return b.ownQuery(fragment, list)
}

func (b *builder) preview(steps []step) *plan.Preview {
	var errorColumns []schema.Column
	for _, s := range steps {
		if keep, makesTable := s.Action.(plan.KeepErrors); makesTable {
			errorColumns = keep.Columns
		}
	}
	p := &plan.Preview{}
	if b.Connection.KeepsWorkTables() {
		p.Rejects = b.readErrors("rejects of this attempt", errorColumns)
	} else {
		p.Rejects = b.readErrors("rejected rows", errorColumns)
		for _, table := range b.Work.All() {
			p.Drops = append(p.Drops, b.ownQuery("drop table", table.SQL(b.Dialect)))
		}
	}
	if !b.earlier.FlowHasFlags {
		return p
	}
	p.Counts, p.Inserts = b.ownQuery("preview counts"), b.ownQuery("preview inserts")
	if len(b.Key) > 0 {
		p.Updates, p.Deletes = b.ownQuery("preview updates"), b.ownQuery("preview deletes")
	}
	return p
}

// lockOf returns the statement that locks a query's rows against new children, or nil where the database has none.
func (b *builder) lockOf(rows string) *plan.Statement {
	if lock := b.ownQuery("lock rows", rows); lock.SQL != "" {
		return &lock
	}
	return nil
}
