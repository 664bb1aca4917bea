package km

import (
	"slices"
	"strings"

	"km/internal/parallel"
	"km/km/plan"
)

func (p *Project) readMappings() ([]*Mapping, Problems) {
	var problems Problems
	paths, err := yamlFiles(p.files, "mappings")
	problems.Add(Pos{}, err)
	mappings := make([]*Mapping, len(paths))
	parallel.Each(len(paths), func(i int) {
		m := &Mapping{Name: stem(paths[i]), Policy: p.Defaults}
		m.Options, m.Together = nil, nil // the defaults' options apply only where a module has them
		m.Problems = readYAML(p.files, paths[i], m)
		m.Pos = Pos{paths[i], 1}
		if m.Together == nil {
			m.Together = p.Defaults.Together
		}
		if len(m.Problems) == 0 {
			m.settle(p)
		}
		mappings[i] = m
	})
	return mappings, problems
}

// Patterns returns the mappings that stand for one mapping for each table.
func (p *Project) Patterns() []*Mapping {
	written, _ := p.written()
	return slices.DeleteFunc(slices.Clone(written), func(m *Mapping) bool { return len(m.Problems) > 0 || !m.IsPattern() })
}

// Mappings returns every mapping, sorted by name, with patterns expanded over
// the tables that the project knows. A mapping's mistakes are in its Problems.
func (p *Project) Mappings() ([]*Mapping, error) {
	written, problems := p.written()
	var mappings []*Mapping
	for _, m := range written {
		if len(m.Problems) == 0 && m.IsPattern() {
			mappings = append(mappings, p.expand(m)...)
		} else {
			mappings = append(mappings, m)
		}
	}
	slices.SortStableFunc(mappings, func(a, b *Mapping) int { return strings.Compare(a.Name, b.Name) })
	problems = slices.Clone(problems)
	files := make(map[string]string, len(mappings))
	for _, m := range mappings {
		// Golden files are named after mappings, and many file systems ignore case.
		if other, taken := files[strings.ToLower(m.Name)]; taken {
			problems.Addf(m.Pos, "the name %s is already taken by %s", m.Name, other)
		}
		files[strings.ToLower(m.Name)] = m.Pos.File
	}
	return mappings, problems.Err()
}

func (p *Project) expand(pattern *Mapping) []*Mapping {
	source := pattern.Sources[0].Value.Ref
	included, excluded := Matcher(source.Table), Matcher(pattern.Exclude...)
	var mappings []*Mapping
	for _, table := range p.knownTables(source) {
		if !included(table.Table) || excluded(table.Table) || plan.IsOwnTable(table.Table) || p.isView(table) {
			continue
		}
		m := *pattern
		m.Name = pattern.Name + "." + table.Table
		m.Sources = slices.Clone(pattern.Sources)
		m.Sources[0].Value.Ref = table
		m.TargetRef.Table = strings.Replace(m.TargetRef.Table, "*", Respell(table.Table, source.Connection.Dialect, m.TargetRef.Connection.Dialect), 1)
		mappings = append(mappings, &m)
	}
	if len(mappings) == 0 {
		m := *pattern
		m.Problems = Problems{Problemf(m.Sources[0].Pos, "%s matches no table; `km reverse %s` writes the models that it covers", source, source.Connection.Name)}
		return []*Mapping{&m}
	}
	return mappings
}
