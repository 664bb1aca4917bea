package render

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
)

const notVanished = plan.VanishedColumn + " is null"

// The helpers for clauses take ODI's dataset index, and km has one dataset.

func (e *engine) getFrom(...int) string {
	if e.loading != nil {
		return e.loading.fromClause(e.dialect, "")
	}
	e.readsWork = true
	table := e.sets[0].table.SQL(e.dialect)
	if e.comparing {
		return "(select * from " + table + " where " + notVanished + ") C0"
	}
	return table + " C0"
}

var linkName = regexp.MustCompile(`^[A-Za-z][\w$#]*([.@][\w$#]+)*$`)

func (e *engine) getRemoteFrom(link string) (string, error) {
	switch {
	case e.loading == nil || e.dialect != e.loading.conn.Dialect || !e.dialect.HasLinks():
		return "", errors.New("a database link needs an LKM, and Oracle on both sides")
	case !linkName.MatchString(link):
		return "", fmt.Errorf("%q is not the name of a database link", link)
	case slices.ContainsFunc(e.loading.from, func(j joined) bool { return j.source != nil && j.source.model == nil }):
		return "", errors.New("a query cannot be read through a database link; make it a view on the source")
	}
	return e.loading.fromClause(e.dialect, "@"+link), nil
}

func (e *engine) getSourceQuery() (string, error) {
	outer := e.frame
	defer func() { e.frame = outer }()
	e.module, e.loading = e.lkm, e.sets[0]
	return e.include("source query")
}

func (e *engine) getFilter(...int) string {
	var conditions []string
	switch {
	case e.loading != nil:
		conditions = e.loading.filters
	case e.module == e.ckm && e.static && e.Scoped():
		conditions = []string{e.scope}
	case e.module == e.ckm && !e.static && e.flowHasFlags:
		conditions = []string{"IND_UPDATE <> 'D'"} // a D row has only its key
	}
	if len(conditions) == 0 {
		return ""
	}
	return "and " + strings.Join(conditions, "\nand ")
}

func (e *engine) getGrpBy(...int) string {
	if e.loading == nil || len(e.loading.groupBy) == 0 {
		return ""
	}
	return "group by " + strings.Join(e.loading.groupBy, ", ")
}

func (e *engine) getHaving(...int) string {
	if e.loading == nil || e.loading.having == "" {
		return ""
	}
	return "having " + e.loading.having
}

const alwaysTrue = "1 = 1"

func (e *engine) getScope() string { return cmp.Or(e.scope, alwaysTrue) }

// allOf joins conditions with AND. It passes over empty ones, and takes those that start with their own AND.
func allOf(conditions ...string) string {
	var kept []string
	for _, condition := range conditions {
		if condition = strings.TrimPrefix(strings.TrimSpace(condition), "and "); condition != "" && condition != alwaysTrue {
			kept = append(kept, condition)
		}
	}
	return strings.Join(kept, "\nand ")
}

func where(conditions ...string) string {
	if all := allOf(conditions...); all != "" {
		return "where " + all
	}
	return ""
}

func (e *engine) sqlLiteral(value any) (string, error) {
	text := fmt.Sprint(value)
	if strings.Contains(text, "\x00") {
		return "", errors.New("SQL cannot hold a zero byte")
	}
	return e.dialect.Literal(text), nil
}

// sqlName spells a column of the target as its dictionary does, and any other name as if a user had typed it.
func (e *engine) sqlName(name string) string {
	if c := e.target.Column(unquote(name)); c != nil {
		return e.spell(c.Name)
	}
	d := e.here().Dialect
	return d.Quote(km.StoredName(d, name))
}

func (e *engine) sqlValue(name, text string) (string, error) {
	c := e.findColumn(name)
	if c == nil {
		return "", fmt.Errorf("%s has no column %s", e.TargetRef, name)
	}
	if text == "" {
		return "null", nil
	}
	to := c.Type
	if to.Kind == dialect.Any {
		to = e.dialect.TextType(0)
	}
	value, err := (&dialect.Fitter{From: dialect.Type{Kind: dialect.Text}, To: to}).Fit([]byte(text))
	switch {
	case err != nil:
		return "", fmt.Errorf("%q, for column %s, %w", text, c.Name, err)
	case to.Kind == dialect.Boolean:
		return e.include("truth literal", string(value))
	case to.Kind.IsNumber():
		return string(value), nil
	case to.Kind.IsTime():
		return e.include("time literal", string(value))
	}
	return e.dialect.Literal(string(value)), nil
}
