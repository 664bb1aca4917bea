package helper

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/plan"
	"km/render/internal/resolve"
)

// NotVanished is how getFrom leaves out the keys that only the target has.
const NotVanished = plan.VanishedColumn + " is null"

// The helpers for clauses take ODI's dataset index, and km has one dataset.

func (s *Scope) getFrom(...int) string {
	if s.Load != nil {
		return s.Load.FromClause(s.Dialect, "")
	}
	s.engine.namedWorkTable = true
	table := s.Loads[0].Table.SQL(s.Dialect)
	if s.Comparing {
		return "(select * from " + table + " where " + NotVanished + ") C0"
	}
	return table + " C0"
}

var linkName = regexp.MustCompile(`^[A-Za-z][\w$#]*([.@][\w$#]+)*$`)

func (s *Scope) getRemoteFrom(link string) (string, error) {
	switch {
	case s.Load == nil || s.Dialect != s.Load.Connection.Dialect || !s.Dialect.HasLinks():
		return "", errors.New("a database link needs an LKM, and Oracle on both sides")
	case !linkName.MatchString(link):
		return "", fmt.Errorf("%q is not the name of a database link", link)
	case slices.ContainsFunc(s.Sources, func(source *resolve.Source) bool { return s.Load.Reads(source) && source.Model == nil }):
		return "", errors.New("a query cannot be read through a database link; make it a view on the source")
	}
	for _, c := range s.Load.Columns {
		if t := c.SourceType; t.IsStagedAsLOB() {
			return "", fmt.Errorf("a database link cannot carry the %s column %s; use another LKM, or say %[2]s: {skip: true}", t, c.Name)
		}
	}
	return s.Load.FromClause(s.Dialect, "@"+link), nil
}

func (s *Scope) getSourceQuery() (string, error) {
	inLKM := *s
	inLKM.Module, inLKM.Load = s.LKM, s.Loads[0]
	return s.engine.Include(inLKM, sourceQuery)
}

func (s *Scope) getSourceRows(which string) (string, error) {
	inLKM := *s
	inLKM.Module, inLKM.Load = s.LKM, s.currentLoad()
	switch which {
	case "all":
		inLKM.Window = Window{}
	case "unchanged":
		inLKM.Window.Condition = Outside(s.Window.Condition)
	default:
		return "", fmt.Errorf(`the rows are "all" or "unchanged", not %q`, which)
	}
	return s.engine.Include(inLKM, sourceQuery)
}

// Outside is true where a condition is false or NULL.
func Outside(condition string) string { return "case when " + condition + " then 0 else 1 end = 1" }

func (s *Scope) getFilter(...int) string {
	var conditions []string
	switch {
	case s.Load != nil:
		conditions = s.Load.Filters
		if s.engine.Included.Asked |= plan.Narrowed; s.Window.Load == s.Load && s.Window.Condition != "" {
			conditions = append(slices.Clip(conditions), "("+s.Window.Condition+")")
		}
	case s.Module == s.CKM && s.Static && s.Written.Scoped():
		conditions = []string{s.Scope}
	case s.Module == s.CKM && !s.Static && s.Earlier.FlowHasFlags:
		conditions = []string{"IND_UPDATE <> 'D'"} // a D row has only its key
	}
	if len(conditions) == 0 {
		return ""
	}
	return "and " + strings.Join(conditions, "\nand ")
}

func (s *Scope) getGrpBy(...int) string {
	if s.Load == nil || len(s.Load.GroupBy) == 0 {
		return ""
	}
	return "group by " + strings.Join(s.Load.GroupBy, ", ")
}

func (s *Scope) getHaving(...int) string {
	if s.Load == nil || s.Load.Having == "" {
		return ""
	}
	return "having " + s.Load.Having
}

func (s *Scope) getCopiedMisfits() string {
	if s.Load != s.Loads[0] || s.Earlier.CopiesWithMisfits == nil {
		return ""
	}
	firstOf := func(column string) string {
		var list []string
		for _, load := range s.Earlier.CopiesWithMisfits {
			list = append(list, load.Alias()+"."+column)
		}
		return either(len(list) == 1, list[0], "coalesce("+strings.Join(list, ", ")+")")
	}
	reason, value := firstOf(plan.ReasonColumn), firstOf(plan.ValueColumn)
	if s.Load.Aggregates {
		reason = "max(" + reason + ")"
	}
	if s.Load.Aggregates || s.Load.Distinct { // Oracle can do neither with a LOB
		value = reason
	}
	return fmt.Sprintf(", %s as %s, %s as %s", reason, plan.ReasonColumn, value, plan.ValueColumn)
}

const alwaysTrue = "1 = 1"

func (s *Scope) getScope() string { return cmp.Or(s.Scope, alwaysTrue) }

// allOf joins conditions with AND. It passes over empty ones, and takes those that start with their own AND.
func (s *Scope) allOf(conditions ...string) string {
	var kept []string
	for _, condition := range conditions {
		if condition = strings.TrimPrefix(strings.TrimSpace(condition), "and "); condition != "" && condition != alwaysTrue {
			kept = append(kept, s.enclosed(condition))
		}
	}
	return strings.Join(kept, "\nand ")
}

func (s *Scope) where(conditions ...string) string {
	if all := s.allOf(conditions...); all != "" {
		return "where " + all
	}
	return ""
}

// enclosed makes a condition keep its meaning whatever is put around it.
func (s *Scope) enclosed(condition string) string {
	return sqlscan.Enclose(s.here().Dialect, condition)
}
