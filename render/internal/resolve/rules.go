package resolve

import (
	"cmp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/schema"
)

// Rule is one thing that a CKM checks.
type Rule struct {
	Name, Message string
	Kind          string // which option switches it
	ErrorType     string // ODI_CONS_TYPE
	Columns       []*Column
	Condition     string
	Rows          string // NEW or EXISTING where it holds only for those
	ForeignKey    *schema.ForeignKey
}

// notNullsInAStep keeps a statement within every database's limit on the depth of an expression.
const notNullsInAStep = 200

// Rules lists what a step with for_each repeats for. A rule is left out where
// the checked table lacks one of its columns, as it does those from sequences.
func (m *Mapping) Rules(forEach string, static bool) ([]*Rule, km.Problems) {
	reader := resolver{Mapping: *m}
	return reader.rules(forEach, static), reader.problems
}

func (m *resolver) rules(forEach string, static bool) []*Rule {
	var rules []*Rule
	switch forEach {
	case "not-null", "not-null-list":
		return m.notNullRules(forEach == "not-null-list", static)
	case "condition":
		return m.conditionRules(static)
	case "foreign-key":
		rules = m.foreignKeyRules()
	default:
		rules = m.keyRules(forEach, static)
	}
	return slices.DeleteFunc(rules, func(r *Rule) bool { return !static && slices.ContainsFunc(r.Columns, isUnstaged) })
}

func isUnstaged(c *Column) bool { return !c.Mapped || c.OnTarget || !c.Insert && !c.Update }

func sameColumns(a, b []string) bool { return len(a) == len(b) && ContainsAll(a, b) }

// ContainsAll reports whether each of some is among all.
func ContainsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

func (m *resolver) keyRules(forEach string, static bool) []*Rule {
	var rules []*Rule
	rowKey := m.Key
	if i := slices.IndexFunc(m.Columns, (*Column).IsEffectiveDate); i >= 0 && !static {
		rowKey = append(slices.Clip(rowKey), m.Columns[i].Name)
	}
	add := func(key schema.Key, kind, errorType string) {
		if sameColumns(key.Columns, rowKey) {
			kind = "UPDATE_KEY"
		}
		message := "(" + strings.Join(key.Columns, ", ") + ") is not unique"
		rules = append(rules, &Rule{Name: key.Name, Message: message, Kind: kind, ErrorType: errorType, Columns: m.Named(key.Columns)})
	}
	if primary := m.Target.PrimaryKey; forEach != "unique-key" && len(primary.Columns) > 0 {
		primary.Name = cmp.Or(primary.Name, m.Target.Ref.Table+m.Dialect.Fold("_PK"))
		add(primary, "PRIMARY_KEY", "PK")
	}
	if forEach == "primary-key" {
		return rules
	}
	for _, key := range m.Target.UniqueKeys {
		add(key, "UNIQUE_KEY", "AK")
	}
	if len(m.Key) > 0 && !slices.ContainsFunc(m.Target.Keys(), func(k schema.Key) bool { return sameColumns(k.Columns, rowKey) }) {
		add(schema.Key{Name: "UPDATE_KEY", Columns: rowKey}, "UPDATE_KEY", "AK")
	}
	return rules
}

// notNullRules keeps apart the columns that only inserts write, or only updates, since a NULL that is not written does no harm.
func (m *resolver) notNullRules(asLists, static bool) []*Rule {
	size := 1
	if asLists {
		size = notNullsInAStep
	}
	var rules []*Rule
	for _, rows := range []string{"", "NEW", "EXISTING"} {
		required := slices.DeleteFunc(slices.Clone(m.AllColumns), func(c *Column) bool {
			return !c.NotNull && !c.Key && !c.IsEffectiveDate() || !static && isUnstaged(c) || m.rowsThatWrite(c, static) != rows
		})
		for columns := range slices.Chunk(required, size) {
			name := columns[0].Name
			if asLists {
				name = "from " + name
			}
			if asLists && len(rules) == 0 {
				name = ""
			}
			rules = append(rules, &Rule{Name: name, Message: name + " is NULL", Kind: "NOT_NULL", ErrorType: "NN", Columns: columns, Rows: rows})
		}
	}
	return rules
}

func (m *resolver) rowsThatWrite(c *Column, static bool) string {
	// A new version of a row is an insert, whatever the target has.
	if static || c.Key || c.Insert == c.Update || !m.Updates() || m.Reloads || m.keepsVersions() {
		return ""
	}
	if c.Insert {
		return "NEW"
	}
	return "EXISTING"
}

func (m *Mapping) keepsVersions() bool {
	return slices.ContainsFunc(m.IKM.Fills, func(fill km.Fill) bool { return fill.SCD != "" })
}

func (m *resolver) conditionRules(static bool) []*Rule {
	var rules []*Rule
	add := func(name string, text km.Text, kind string) {
		condition := m.parseTarget(text)
		for _, r := range condition.references {
			if static || m.Stages([]string{r.column.Name}) {
				continue
			}
			if kind == "CONDITION" {
				m.problems.Addf(text.Pos, "check %s reads column %s, which gets its value only on the target", name, r.column.Name)
			}
			return
		}
		message := strings.Join(strings.Fields(condition.text()), " ") + " is false"
		for i, t := range condition.tokens {
			// The database's own text is not km's to paste into.
			if kind == "CONSTRAINT" && t.Kind == sqlscan.String && slices.ContainsFunc(sqlscan.Pastes(condition.tokens[i:i+1]), m.Project.HasValue) {
				condition.tokens[i].Text, message = "("+strings.ReplaceAll(t.Text, "#", "#' || '")+")", name+" is false"
			}
		}
		rules = append(rules, &Rule{Name: name, Message: message, Kind: kind, ErrorType: "CK",
			Condition: condition.respelled(m.Dialect, kind == "CONDITION").text()})
	}
	for _, check := range m.Target.Checks {
		add(check.Name, km.Text{Value: check.Condition, Pos: cmp.Or(km.Pos{File: m.Target.File}, m.Written.Target.Pos)}, "CONSTRAINT")
	}
	for _, entry := range m.Written.Checks {
		add(entry.Name, entry.Value, "CONDITION")
	}
	return rules
}

func (m *resolver) foreignKeyRules() []*Rule {
	var rules []*Rule
	for i := range m.Target.ForeignKeys {
		key := &m.Target.ForeignKeys[i]
		if key.Unchecked {
			continue
		}
		r := &Rule{Name: key.Name, Kind: "FOREIGN_KEY", ErrorType: "FK", ForeignKey: key}
		r.Message = "(" + strings.Join(key.Columns, ", ") + ") has no parent in " + key.Parent.String()
		for j, c := range m.Named(key.Columns) {
			child := *c
			child.Parent = key.ParentColumns[j]
			r.Columns = append(r.Columns, &child)
		}
		rules = append(rules, r)
	}
	return rules
}
