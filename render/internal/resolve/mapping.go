// Package resolve works out, once, all that a mapping means: which value goes to
// which column, where it is computed, and which modules do the work.
package resolve

import (
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// Mapping is a mapping with its names resolved. Nothing changes it once Resolve has returned it.
type Mapping struct {
	Written *km.Mapping
	Project *km.Project
	// Standalone is set where there is no target and no source, and the IKM stands for a procedure's steps.
	Standalone bool

	Connection *km.Connection // the target's
	Dialect    dialect.Dialect
	Target     *km.Model
	Unevolved  *schema.Table // the target as its model has it, where it is taken to have evolved
	OnlyTarget bool          // statements leave the rows of its heirs alone
	Work       plan.Work

	Sources []*Source
	// Loads holds what the LKM loads. The first has the target's columns and types;
	// any others are loaded before it, and it is selected from them.
	Loads      []*Load
	AllColumns []*Column // every column of the target
	Columns    []*Column // those that the mapping or the IKM fills
	Key        []string
	NoKey      km.Problem // why Key is empty, for a module that needs one
	Scope      string

	LKM, IKM, CKM *km.Module
	LKMReason     string
	Options       map[*km.Module]km.Map[km.Scalar]
	Declared
	Comparing bool // the LKM leaves unchanged rows out
	InPlace   bool // and its own SQL does that
	Watermark *Watermark

	Late bool // see Setting
	// ScopeFollowsSource is set where a row can come into the scope by an ordinary update.
	ScopeFollowsSource bool
	// LaterKeys are the foreign keys whose parents are loaded afterwards. Defers is set if one cannot be filled in by an update.
	LaterKeys []*schema.ForeignKey
	Defers    bool

	// Direct is set where an empty target can be filled with no work table.
	Direct bool
	// SourceKey is the columns of the one source table whose constraint keeps the key unique, if there is one.
	SourceKey []string
}

// Column returns the target's column of a name as a user typed it, or nil.
func (m *Mapping) Column(name string) *Column {
	if i, ok := schema.Find(m.AllColumns, km.Unquote(name), func(c *Column) string { return c.Name }); ok {
		return m.AllColumns[i]
	}
	return nil
}

// Named returns the target's columns of these names, in their order.
func (m *Mapping) Named(names []string) []*Column {
	columns := make([]*Column, 0, len(names))
	for _, name := range names {
		if i, ok := schema.Find(m.AllColumns, name, func(c *Column) string { return c.Name }); ok {
			columns = append(columns, m.AllColumns[i])
		}
	}
	return columns
}

// Stages reports whether all these columns of the target pass through the flow table.
func (m *Mapping) Stages(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(m.Columns, func(c *Column) bool { return c.Name == name && !c.OnTarget })
	})
}

// IsTarget reports whether a name from a model is the target's.
func (m *Mapping) IsTarget(table schema.Name) bool {
	return strings.EqualFold(table.Table, m.Written.TargetRef.Table) && m.Connection.Ref(table).Place() == m.Written.TargetRef.Place()
}

// RefersToItself reports whether the target is its own parent.
func (m *Mapping) RefersToItself() bool {
	return slices.ContainsFunc(m.Target.ForeignKeys, func(key schema.ForeignKey) bool { return m.IsTarget(key.Parent) })
}

// Updates reports whether a flow row takes the place of the target row that has its key.
func (m *Mapping) Updates() bool { return len(m.Key) > 0 && !m.Appends }
