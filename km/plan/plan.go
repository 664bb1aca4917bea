// Package plan holds a rendered mapping as plain data. The preview, the golden
// file, the script and the run are all views of one Plan.
package plan

import (
	"iter"

	"km/km/dialect"
	"km/km/schema"
)

// Plan is everything that a run of one mapping does. Its steps are in running order.
type Plan struct {
	Name      string `json:"name"`
	Project   string `json:"-"`
	LKM       string `json:"lkm,omitempty"`
	LKMReason string `json:"lkm_reason,omitempty"`
	IKM       string `json:"ikm,omitempty"`
	Group     string `json:"group,omitempty"` // mappings of one group share a transaction
	Steps     []Step `json:"steps"`
	// Procedure is set for a plan that has steps and no target.
	Procedure *Procedure `json:"-"`
	// Late is set where the prepare phase runs inside the group's transaction, since it has to see what earlier members write.
	Late bool `json:"late,omitempty"`
	// Defers is set where the transaction has to put off the checks of foreign keys, since they form a circle.
	Defers bool `json:"-"`

	// Connection is where the transaction, the lock and the history are: with the target, if there is one.
	Connection string       `json:"-"`
	Target     *Table       `json:"-"`
	Evolve     *Evolve      `json:"-"` // set where a run first adds and widens the target's columns
	Sources    []Table      `json:"-"`
	Queries    []TypedQuery `json:"-"`
	Origins    []Origin     `json:"-"`
	ByName     []string     `json:"-"` // the target's columns that take the source column of their name
	Unmatched  Unmatched    `json:"-"`
	Key        []string     `json:"-"`
	Settings   string       `json:"-"` // a mark for what the mapping's file says, so that a review does not take two different edits for one
	Scope      string       `json:"-"` // the condition for the target rows that it owns, or "" for all
	Work       Work         `json:"-"`
	Kept       *Kept        `json:"-"` // set where its connection keeps its tables
	Guard      Guard        `json:"-"`
	SourceKey  []string     `json:"-"` // the columns of the one source table whose constraint, by its model, keeps the key unique
	Marks      *Marks       `json:"-"`
	Watermark  *Watermark   `json:"-"`
	// WhyWhole says why a plan that could be expected to have either has neither.
	WhyWhole    string                `json:"why_whole,omitempty"`
	Preview     *Preview              `json:"-"` // set in a plan that was rendered for scratch tables
	Replay      *Replay               `json:"-"` // nil where a row that the database refuses stops the run
	Connections map[string]Connection `json:"-"`
	Needs       []Need                `json:"-"`
	Variables   []Variable            `json:"-"`
	Sequences   []Sequence            `json:"-"`
	After       []string              `json:"-"` // the mappings that have to finish first
	Siblings    []Sibling             `json:"-"`
}

// Evolve says how the target's model falls short of the plan. A run goes by the dictionary instead.
type Evolve struct{ Pending []string }

// Procedure lists the tables that such a plan is known to read and to write.
type Procedure struct{ Reads, Writes []Origin }

// Need is a table that a module's steps expect beside the target. No run creates it, but a trial on scratch tables does.
type Need struct {
	Table schema.Name
	DDL   string
}

// Sibling is another mapping of the group that feeds the target by scope. The plan reads its flow table.
type Sibling struct {
	Name string
	Flow schema.Name
	// Drop and Create make an empty flow table for it, where it has none because it does not run or has nothing to do.
	// A kept one is only emptied.
	Drop, Create Statement
}

// Connection says how to reach a database. URL and Password still hold their ${VARIABLES}.
type Connection struct {
	Name       string
	Dialect    dialect.Dialect
	URL        string
	Password   string
	Dir        string
	OnConnect  []string
	Schema     string
	WorkSchema string
	// StatePrefix goes in front of the names of the KM_* tables, so that a trial leaves those of real runs alone.
	StatePrefix string
	// RowSecurity accepts that policies hide rows from the login.
	RowSecurity bool
	// KeepsTables forbids DDL: km's tables are there already, and are emptied instead of dropped.
	KeepsTables bool
}

// Label names the target as its mapping does, and is "" for a procedure.
func (p *Plan) Label() string {
	if p.Target == nil {
		return ""
	}
	return p.Target.Label
}

// OwnConnection returns the connection that Connection names.
func (p *Plan) OwnConnection() Connection { return p.Connections[p.Connection] }

// Each yields the steps of a phase that lie on a path.
func (p *Plan) Each(phase Phase, path Path) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for i := range p.Steps {
			if step := &p.Steps[i]; step.Phase == phase && step.On(path) && !yield(step) {
				return
			}
		}
	}
}

// Has reports whether any step passes a test.
func (p *Plan) Has(test func(*Step) bool) bool {
	for i := range p.Steps {
		if test(&p.Steps[i]) {
			return true
		}
	}
	return false
}

// Table is a table as the plan believes it to be. A run first checks that it still is.
type Table struct {
	Connection string
	Label      string // as a mapping names it
	*schema.Table
	Used    []string // the columns that the mapping reads or writes
	File    string   // its model, or "" where it came from the dictionary or the source
	Created bool     // the plan makes it if it is missing; for a source, an earlier plan does
	Evolves bool     // for a source: an earlier plan adds and widens its columns
	Only    bool     // the plan leaves the rows of its heirs alone
}

// TypedQuery is a source that is a query, asked for no rows, with the types that the plan takes it to have.
type TypedQuery struct {
	Statement
	Columns *schema.Table
}

// Origin is where a plan's rows come from: a table or a query.
type Origin struct {
	Connection string
	Table      schema.Name
	Query      string
}

// Unmatched lists the columns that have no counterpart, and that the mapping does not mention.
type Unmatched struct {
	Target []string `json:"target,omitempty"`
	Source []string `json:"source,omitempty"`
}

// Work names the tables that km makes for a mapping.
type Work struct {
	Flow   schema.Name // I$_
	Errors schema.Name // E$_
	// PastErrors is the error table of real runs. It differs from Errors in a plan for scratch tables.
	PastErrors schema.Name
	Summary    schema.Name // SNP_CHECK_TAB
	Loads      []schema.Name
	Held       schema.Name // see Replay
	Origin     string      // the mapping's ODI_ORIGIN in the error table
}

// Tables lists the work and error tables that belong to this target alone.
func (w Work) Tables() []schema.Name { return append([]schema.Name{w.Flow, w.Errors}, w.Loads...) }

// All adds the one that targets share.
func (w Work) All() []schema.Name { return append(w.Tables(), w.Summary) }

// Guard holds the limits of a run, and the queries that it asks when a decision needs them.
type Guard struct {
	Limits
	// NeedsSourceKey is set where the direct path relies on the plan's SourceKey.
	NeedsSourceKey bool

	AnyRow       Statement // returns a row unless the target is empty; only in a plan with a direct path
	CountInScope Statement
	CountSource  Statement
	CountFlags   Statement // IND_UPDATE, rows; only in a plan that reads back
	CountAll     Statement // only in a plan with a step that commits

	CountChanges, CountUpdates Statement // of the flow table, where it has flags and the plan changes rows
	Blanking                   Blanking
	// CountOpenRejects counts the rows that earlier runs rejected, in a plan that may leave some.
	CountOpenRejects Statement
	// Copied is set where the plan appends every row of a table, which therefore cannot be the target.
	Copied *Origin
}

// Preview holds the queries with which `km plan` reads what the prepare phase found.
type Preview struct {
	Drops   []Statement // remove the scratch tables that a real run would keep
	Counts  Statement   // IND_UPDATE, rows; empty where the IKM has no such flags
	Inserts Statement
	Updates Statement // the new values, then the old ones
	Deletes Statement
	Rejects Statement
}

// Variable is a value that statements bind.
type Variable struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Number bool   `json:"number,omitempty"`
	Given  bool   `json:"given,omitempty"` // with --var
	// Refreshed is set where a query gives the value. In a plan, Value is then the default.
	Refreshed bool `json:"refreshed,omitempty"`
}

// Sequence is a source of numbers that are never given twice.
type Sequence struct {
	Name       string
	Connection string
	Start      int64
	Increment  int64
	// Stored names a standard sequence in km's own table.
	Stored string
	// Object is a native sequence, or the table of a table sequence.
	Object schema.Name
	// Advance adds :KM_COUNT to the cell of a table sequence, and Read returns the cell.
	Advance, Read Statement
	// Draw returns :KM_COUNT numbers of a native sequence.
	Draw Statement
}
