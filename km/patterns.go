package km

import (
	"slices"
	"strings"

	"km/km/plan"
	"km/km/schema"
)

// IsQuoted reports whether the last part of a name is in quotes.
func IsQuoted(typed string) bool { return strings.HasSuffix(strings.TrimSpace(typed), `"`) }

// isLiteral reports whether each * and ? of the mapping's tables is in quotes, and they make no pair of patterns.
func (m *Mapping) isLiteral() bool {
	source, target := m.Sources[0].Value, m.TargetRef.Table
	quoted := (!IsPattern(source.Ref.Table) || IsQuoted(source.Table.Value)) && (!IsPattern(target) || IsQuoted(m.Target.Value))
	return quoted && (m.Source == nil || !IsPattern(source.Ref.Table) || strings.Count(target, "*") != 1)
}

// NewTarget is the target as create: true spells it: as if unquoted, unless it was typed in quotes or came from a pattern.
func (m *Mapping) NewTarget() TableRef {
	ref := m.TargetRef
	if !IsQuoted(m.Target.Value) && !IsPattern(m.Target.Value) {
		ref.Table = ref.Connection.Dialect.Fold(ref.Table)
	}
	return ref
}

// expandAll also lets a pattern match the tables that other mappings have yet to make, which may come from patterns too.
func (p *Project) expandAll(written []*Mapping) []*Mapping {
	expanded := make([][]*Mapping, len(written))
	var patterns []int
	for i, m := range written {
		if expanded[i] = []*Mapping{m}; len(m.Problems) == 0 && m.IsPattern() {
			patterns = append(patterns, i)
		}
	}
	for range patterns {
		changed := false
		for _, i := range patterns {
			before := expanded[i]
			expanded[i] = nil
			expanded[i] = p.expand(written[i], p.plannedTables(written[i].Sources[0].Value.Ref, slices.Concat(expanded...)))
			changed = changed || len(before) != len(expanded[i]) || before[0].Name != expanded[i][0].Name
		}
		if !changed {
			break
		}
	}
	return slices.Concat(expanded...)
}

// plannedTables lists the missing tables that mappings will make in the schema of ref. Where there are models, only they count.
func (p *Project) plannedTables(ref TableRef, mappings []*Mapping) []TableRef {
	if p.HasModels(ref.Connection) {
		return nil
	}
	var tables []TableRef
	seen := map[string]bool{}
	for _, m := range mappings {
		if !m.Create || len(m.Problems) > 0 || m.IsPattern() {
			continue
		}
		ref.Table = m.NewTarget().Table
		if place := ref.Place(); place == m.TargetRef.Place() && !p.Knows(ref) && !seen[place] {
			tables, seen[place] = append(tables, ref), true
		}
	}
	return tables
}

// Covers returns a test for the tables of its source's schema that a pattern stands for.
func (m *Mapping) Covers() func(name string, table *schema.Table) bool {
	source, made := m.Sources[0].Value.Ref, m.TargetRef
	included, excluded, isMade := Matcher(source.Table), Matcher(m.Exclude...), Matcher(made.Table)
	// In one schema, the tables that the mapping makes are no sources of it.
	if made.Table = source.Table; made.Place() != source.Place() || m.TargetRef.Table == "*" {
		isMade = Matcher()
	}
	return func(name string, table *schema.Table) bool {
		return included(name) && !excluded(name) && !isMade(name) && !plan.IsOwnTable(name) && !table.View && !table.Virtual && !table.Shadow
	}
}

func (p *Project) expand(pattern *Mapping, planned []TableRef) []*Mapping {
	source := pattern.Sources[0].Value.Ref
	tables := append(p.knownTables(source), planned...)
	if IsQuoted(pattern.Sources[0].Value.Table.Value) && slices.Contains(tables, source) { // a table of just that name
		m := *pattern
		m.expanded = true
		return []*Mapping{&m}
	}
	included, covers := Matcher(source.Table), pattern.Covers()
	isCovered := func(heir schema.Name) bool {
		return included(heir.Table) && strings.EqualFold(source.Connection.Ref(heir).Schema, source.Schema)
	}
	var mappings []*Mapping
	for _, table := range tables {
		known, model := &schema.Table{}, p.usableModel(table)
		if model != nil {
			known = model.Table
		}
		if !covers(table.Table, known) {
			continue
		}
		m := *pattern
		m.Name, m.expanded = pattern.Name+"."+table.Table, true
		m.Sources = slices.Clone(pattern.Sources)
		m.Sources[0].Value.Ref = table
		respelled := Respell(table.Table, source.Connection.Dialect, m.TargetRef.Connection.Dialect)
		m.TargetRef.Table = strings.Replace(m.TargetRef.Table, "*", respelled, 1)
		if m.WithHeirs == nil && model != nil && slices.ContainsFunc(model.Heirs, isCovered) {
			m.WithHeirs = new(false)
		}
		mappings = append(mappings, &m)
	}
	if len(mappings) == 0 {
		m := *pattern
		m.Problems = Problems{Problemf(m.Sources[0].Pos,
			"%s matches no table; `km reverse %s` writes the models that it covers", source, source.Connection.Name)}
		return []*Mapping{&m}
	}
	return mappings
}
