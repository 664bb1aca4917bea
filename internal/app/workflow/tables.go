package workflow

import (
	"context"
	"slices"
	"strings"

	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/runner"
)

// findTables returns the tables and views that names or patterns stand for; all
// of the connection's schema for none. A pattern never matches km's own tables, and has to match one unless it is optional.
func findTables(
	ctx context.Context, r *runner.Runner, project *km.Project, c *km.Connection, patterns []string, optional map[string]bool,
) (runner.Dictionary, error) {
	var refs []km.TableRef
	var names []schema.Name
	var problems km.Problems
	for _, pattern := range patterns {
		ref, err := c.TableIn(pattern)
		problems.Add(km.Pos{}, err)
		if err == nil && km.IsPattern(ref.Table) {
			refs, names = append(refs, ref), append(names, schema.Name{Schema: ref.SchemaName()})
		} else if err == nil {
			refs, names = append(refs, ref), append(names, ref.Name())
		}
	}
	if err := problems.Err(); err != nil {
		return runner.Dictionary{}, err
	}
	dictionary, err := r.Describe(ctx, c.ForPlan(project.Dir), false, slices.Compact(names))
	if err != nil {
		return dictionary, err
	}
	chosen := map[*schema.Table]bool{}
	for i, ref := range refs {
		inSchema := func(table *schema.Table) bool {
			return strings.EqualFold(table.Schema, ref.SchemaName()) || ref.SchemaName() == "" && table.Schema == dictionary.OwnSchema
		}
		matches, isPattern, found := km.Matcher(ref.Table), km.IsPattern(ref.Table), false
		isJustThat := func(table *schema.Table) bool { return inSchema(table) && table.Table == ref.Table }
		if isPattern && km.IsQuoted(patterns[i]) && slices.ContainsFunc(dictionary.Tables, isJustThat) {
			matches = func(name string) bool { return name == ref.Table }
		}
		for _, table := range dictionary.Tables {
			if matches(table.Table) && inSchema(table) && (!isPattern || !plan.IsOwnTable(table.Table) && !table.Virtual && !table.Shadow) {
				chosen[table], found = true, true
			}
		}
		if !found && !optional[patterns[i]] {
			problems.Addf(km.Pos{}, "%s matches no table or view that this login can see", ref)
		}
	}
	dictionary.Tables = slices.DeleteFunc(dictionary.Tables, func(table *schema.Table) bool { return !chosen[table] })
	slices.SortFunc(dictionary.Tables, func(a, b *schema.Table) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return dictionary, problems.Err()
}
