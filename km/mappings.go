package km

import (
	"cmp"
	"slices"
	"strings"

	"km/internal/base/parallel"
)

// readMappings returns the mappings and the procedures as their files have them, with patterns not yet expanded.
func (p *Project) readMappings() ([]*Mapping, error) {
	files, err := yamlFiles(p.files, "mappings")
	procedures, otherErr := yamlFiles(p.files, "procedures")
	mappings := make([]*Mapping, len(files))
	parallel.Each(len(files), func(i int) { mappings[i] = p.readMapping(files[i]) })
	for _, file := range procedures {
		mappings = append(mappings, p.readProcedure(file))
	}
	return mappings, cmp.Or(err, otherErr)
}

func (p *Project) readMapping(file string) *Mapping {
	m := &Mapping{Name: stem(file), Policy: p.Defaults}
	m.Options, m.Together = nil, nil // the defaults' options apply only where a module has them
	m.Problems = readYAML(p.files, file, m)
	m.Pos, m.Together = Pos{file, 1}, cmp.Or(m.Together, p.Defaults.Together)
	if len(m.Problems) == 0 {
		m.settle(p)
	}
	return m
}

// Patterns returns the mappings that stand for one mapping for each table.
func (p *Project) Patterns() []*Mapping {
	written, _ := p.written()
	return slices.DeleteFunc(slices.Clone(written), func(m *Mapping) bool { return len(m.Problems) > 0 || !m.IsPattern() })
}

// Created tells, by Database, where some mapping may make its target.
func (p *Project) Created() map[string]bool {
	written, _ := p.written()
	created := map[string]bool{}
	for _, m := range written {
		if len(m.Problems) == 0 && m.Create {
			created[p.Database(m.TargetRef.Connection)] = true
		}
	}
	return created
}

// Mappings returns every mapping and procedure, sorted by name, with patterns expanded over
// the tables that the project knows. A mapping's mistakes are in its Problems.
func (p *Project) Mappings() ([]*Mapping, error) {
	var problems Problems
	written, err := p.written()
	problems.Add(Pos{}, err)
	mappings := p.expandAll(written)
	slices.SortStableFunc(mappings, func(a, b *Mapping) int { return strings.Compare(a.Name, b.Name) })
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
