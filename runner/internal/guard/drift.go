package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
	"km/km/schema"
)

// CheckDrift stops a mapping whose tables are no longer what its plan was rendered for. find looks a source up in its dictionary.
func (g *Guard) CheckDrift(find func(plan.Table) *schema.Table) (warnings []string, err error) {
	var errs []error
	if target := g.Plan.Target; target != nil && (g.Live != nil || !target.Created) {
		errs = append(errs, g.drift(*target, g.Live, true))
	}
	for _, source := range g.Plan.Sources {
		live := find(source)
		if errs = append(errs, g.drift(source, live, false)); live == nil || source.File == "" {
			continue
		}
		for _, column := range live.Columns {
			if source.Column(column.Name) == nil {
				warnings = append(warnings, fmt.Sprintf("%s has a new column %s, which is not loaded; `%s` adds it to the model",
					source.Label, column.Name, reverseCommand(source)))
			}
		}
	}
	return warnings, errors.Join(errs...)
}

func reverseCommand(table plan.Table) string {
	return "km reverse " + strings.Replace(table.Label, ".", " ", 1)
}

// MayEvolve reports whether the run is to add and widen the columns of a target that is there.
func (g *Guard) MayEvolve() bool { return g.Plan.Evolve != nil && g.Live != nil && g.Plan.Kept == nil }

// remedy spells the statements that would make the target take a column that has drifted.
func (g *Guard) remedy(model plan.Table, live *schema.Table, isTarget bool) string {
	var alters []string
	if isTarget {
		alters = live.Alters(model.Table, model.Used)
	} else if g.Live != nil {
		loaded := slices.DeleteFunc(slices.Clone(g.Plan.ByName), func(name string) bool {
			have, want := live.Column(name), model.Column(name)
			return have == nil || want == nil || have.Type.Same(want.Type) || g.Live.Column(name) == nil
		})
		alters = g.Live.Alters(live, loaded)
	}
	switch {
	case alters == nil:
		return ""
	case g.MayEvolve():
		return "\nThe next run then evolves the target:\n" + strings.Join(alters, ";\n") + ";"
	case g.Plan.Kept != nil:
		return "\nThe target needs this from its DBA:\n" + strings.Join(alters, ";\n") + ";"
	}
	return "\nThe target needs this, which evolve: true has km run:\n" + strings.Join(alters, ";\n") + ";"
}

func (g *Guard) drift(model plan.Table, live *schema.Table, isTarget bool) error {
	switch {
	case live == nil && isTarget:
		return fmt.Errorf("the target %s does not exist, or this login cannot see it; create: true in the mapping makes it", model.Label)
	case live == nil:
		return fmt.Errorf("the source %s does not exist, or this login cannot see it", model.Label)
	}
	if live.Shadow && isTarget {
		return fmt.Errorf("%s holds the data of a virtual table, which a load would corrupt; remove its mapping or its model", model.Label)
	}
	var differences []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(model.Used))) {
		want, have := model.Column(name), live.Column(name)
		evolves := isTarget && g.MayEvolve()
		switch {
		case evolves && (live.Alter(want) != "" || have != nil && !have.Type.Same(want.Type) && have.Type.Covers(want.Type)):
		case have != nil && model.Evolves && want.Type.Covers(have.Type):
		case have == nil:
			differences = append(differences, fmt.Sprintf("column %s is missing", name))
		case live.View: // its model holds the user's corrections
		case !have.Type.Same(want.Type) || want.Type.HasOtherLimits(have.Type):
			differences = append(differences, fmt.Sprintf("column %s is %s, not %s", name, have.Type, want.Type))
		case !isTarget:
		case have.NotNull && !want.NotNull && !slices.Contains(model.PrimaryKey.Columns, name):
			differences = append(differences, fmt.Sprintf("column %s is NOT NULL", name))
		case have.Generated != "" || have.Identity == schema.IdentityAlways && want.Identity != schema.IdentityAlways:
			differences = append(differences, fmt.Sprintf("column %s is generated always, and takes no supplied values", name))
		case !strings.EqualFold(have.Collation, want.Collation):
			differences = append(differences, fmt.Sprintf("column %s has the collation %q, not %q", name, have.Collation, want.Collation))
		}
	}
	switch {
	case len(differences) == 0:
		return nil
	case model.File == "":
		return fmt.Errorf("%s is not as the mapping needs it: %s; change the table%s",
			model.Label, strings.Join(differences, "; "), g.remedy(model, live, isTarget))
	}
	return fmt.Errorf("%s differs from its model %s: %s; `%s` updates the model%s",
		model.Label, model.File, strings.Join(differences, "; "), reverseCommand(model), g.remedy(model, live, isTarget))
}

// EnforcesModel reports whether the live target has every constraint of its model.
func (g *Guard) EnforcesModel() bool {
	live, model := g.Live, g.Plan.Target.Table
	for _, key := range model.Keys() {
		if !live.IsUnique(key.Columns) {
			return false
		}
	}
	for _, key := range model.ForeignKeys {
		if !slices.ContainsFunc(live.ForeignKeys, func(have schema.ForeignKey) bool {
			return have.Parent.Table == key.Parent.Table && slices.Equal(have.Columns, key.Columns)
		}) {
			return false
		}
	}
	for _, check := range model.Checks {
		if !slices.ContainsFunc(live.Checks, func(have schema.Check) bool { return have.Condition == check.Condition }) {
			return false
		}
	}
	return !slices.ContainsFunc(model.Columns, func(want schema.Column) bool {
		have := live.Column(want.Name)
		return want.NotNull && have != nil && !have.NotNull
	})
}
