package workflow

import (
	"context"
	"slices"
	"strings"

	"km/km"
	"km/km/schema"
	"km/runner"
)

// skips hands the columns that a Sync leaves alone to the tables that have them.
type skips struct {
	wanted  []string
	used    map[string]bool
	targets []*schema.Table
	evolves bool
}

func (s *Sync) findSkips(ctx context.Context, r *runner.Runner, project *km.Project) (*skips, error) {
	found := &skips{wanted: s.Skip, used: map[string]bool{}, evolves: s.Evolve}
	if len(s.Skip) == 0 {
		return found, nil
	}
	target := project.Connections.Get("target")
	dictionary, err := r.Describe(ctx, target.ForPlan(project.Dir), s.Create, []schema.Name{{Schema: target.Schema}})
	found.targets = dictionary.Tables
	return found, err
}

// setting spells the line for one table's mapping, or nothing.
func (s *skips) setting(source *schema.Table, into km.TableRef) string {
	table := source // from which a missing target is made
	if i, exists := schema.Find(s.targets, into.Table, func(t *schema.Table) string { return t.Table }); exists {
		table = s.targets[i]
	}
	var entries []string
	for _, wanted := range s.wanted {
		parts := km.SplitName(strings.TrimSpace(wanted))
		name := km.Unquote(parts[len(parts)-1])
		if len(parts) > 1 && !strings.EqualFold(km.Unquote(parts[len(parts)-2]), source.Table) {
			continue
		}
		column := table.Column(name)
		if column == nil && s.evolves { // or it would be added
			column = source.Column(name)
		}
		s.used[wanted] = s.used[wanted] || column != nil || source.Column(name) != nil
		if column != nil {
			entries = append(entries, yamlText(column.Name)+": {skip: true}")
		}
	}
	if entries == nil {
		return ""
	}
	slices.Sort(entries)
	return "columns: {" + strings.Join(slices.Compact(entries), ", ") + "}\n"
}

// unused reports a name that is likely misspelt, and would let the column that was meant be loaded.
func (s *skips) unused() error {
	for _, wanted := range s.wanted {
		if !s.used[wanted] {
			return km.Problemf(km.Pos{}, "--skip %s names no column of these tables", wanted)
		}
	}
	return nil
}
