package plan

import (
	"km/km/dialect"
	"km/km/schema"
)

// Statement is SQL for one connection.
type Statement struct {
	Connection string
	SQL        string
	// Binds and Pastes name the values that the run has to supply.
	Binds, Pastes []string
}

// Action is what a step sends. It is one of the types in this file.
type Action interface {
	// Statements lists them in the order in which they are sent.
	Statements() []Statement
}

// Statements makes each type that embeds a Statement an Action.
func (s Statement) Statements() []Statement { return []Statement{s} }

// Execute runs a statement. Its rows are those that it changed or returned.
type Execute struct {
	Statement
	// Numbers, if set, counts the rows that :NAME_NEXTVAL has to number. That bind is the first of a block.
	Numbers *Statement
}

// Statements puts the count first.
func (e Execute) Statements() []Statement {
	if e.Numbers == nil {
		return []Statement{e.Statement}
	}
	return []Statement{*e.Numbers, e.Statement}
}

// Query looks for rows, and shows the first in the step's message.
type Query struct{ Statement }

// Count takes a query's one number for the step's rows.
type Count struct{ Statement }

// Set makes binds of a query's one row, for later steps.
type Set struct{ Statement }

// Refresh gives a variable the one value of a query, once in a run.
type Refresh struct {
	Statement
	Variable string
}

// KeepErrors makes the error table, and makes it anew where it has other columns than these.
type KeepErrors struct {
	Statement
	Columns []schema.Column
}

// Source is a query whose rows pass through km.
type Source struct {
	Statement
	// ReadsWork is set where it reads what earlier steps wrote beside the target.
	ReadsWork bool
	// Columns are the types that its values have to fit, by name.
	Columns []Column
	// CarriesMisfits lets a value that does not fit travel on to the error table; otherwise it stops the run.
	CarriesMisfits bool
}

// Column is where one column of a source query is bound for.
type Column struct {
	Bind     string
	Name     string // in the target, for messages
	Type     dialect.Type
	Key      bool
	Decides  bool // a join, a filter or a group depends on it, so a value that does not fit has to stop the step
	Ordered  bool // steps compare it with < and >, so a time needs km's own spelling
	Required bool // the step has no check behind it, so a NULL has to stop it
}

// Transfer runs a statement for each row of a source.
type Transfer struct {
	Source Source
	Load   Statement
}

// Statements puts the source first.
func (t Transfer) Statements() []Statement { return []Statement{t.Source.Statement, t.Load} }

// Compare reads a source and the target side by side, and keeps the differences for a Stage.
type Compare struct {
	Source Source
	Target Statement
	// KeepsVanished is set where a later step wants the keys that only the target has.
	KeepsVanished bool
	// CountsScope is set where Target returns exactly the rows in scope.
	CountsScope bool
	// ReadsPlainly is set where Source returns each row of the mapping's source once.
	ReadsPlainly bool
	// Decides is set where, if nothing differs, only the steps on Both paths are left to run.
	Decides bool
}

// Statements puts the source first.
func (c Compare) Statements() []Statement { return []Statement{c.Source.Statement, c.Target} }

// Stage runs a statement for each difference that the Compare before it has found.
type Stage struct{ Statement }
