package resolve

import (
	"fmt"
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// joined is one relation of a FROM clause.
type joined struct {
	source *Source  // either this
	load   *Load    // or this
	ranked *ranking // or this
	join   string
	on     string
}

// Load is a query on one server whose rows an LKM loads into one work table.
type Load struct {
	Index      int
	Connection *km.Connection
	Table      schema.Name
	Columns    []*Column
	Filters    []string
	GroupBy    []string
	Having     string
	Distinct   bool
	Aggregates bool
	// MayMisfit is set for a copy in which a value may not fit, and only the rows that it feeds need be rejected.
	MayMisfit bool

	LKM       *km.Module
	Compares  bool // only rows that differ from the target's are loaded
	ThroughKM bool

	from []joined
}

// IsOneTable reports whether the load reads a single stored table, which costs little to read again.
func (load *Load) IsOneTable() bool {
	source := load.from[0].source
	return len(load.from) == 1 && source != nil && source.Model != nil && !source.Table.View && len(load.GroupBy) == 0 && !load.Distinct
}

// Reads reports whether a source is in the load's own FROM clause.
func (load *Load) Reads(source *Source) bool {
	return slices.ContainsFunc(load.from, func(j joined) bool { return j.source == source || j.ranked != nil && j.ranked.Reads(source) })
}

// FromClause spells the joins, through a database link if one is given.
func (load *Load) FromClause(d dialect.Dialect, link string) string {
	var clause strings.Builder
	for i, item := range load.from {
		if i > 0 {
			clause.WriteString("\n" + item.join + " join ")
		}
		switch {
		case item.source != nil:
			clause.WriteString(item.source.relation(link))
		case item.ranked != nil:
			clause.WriteString(item.ranked.relation(d, link))
		default:
			clause.WriteString(item.load.Table.SQL(d) + " " + item.load.Alias())
		}
		if i > 0 && item.on != "" {
			clause.WriteString(" on " + item.on)
		}
	}
	return clause.String()
}

// Alias is what the first load's query calls this one's table.
func (load *Load) Alias() string { return fmt.Sprint("C", load.Index) }
