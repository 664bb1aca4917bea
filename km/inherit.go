package km

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"km/internal/base/suggest"
	"km/km/plan"
)

// inherit turns a module as written into the whole module: its parent's options,
// fragments and steps, then those of the groups that it uses, then its own changes.
func (m *Module) inherit(groups func(name string) (*Module, error)) Problems {
	var problems Problems
	parent := cmp.Or(m.Parent, &Module{})
	switch {
	case m.Parent == nil && m.Kind == "":
		problems.Addf(m.Pos, "a module needs extends: MODULE, or kind: lkm, ikm or ckm")
	case parent.Kind == StepGroup:
		problems.Addf(m.Extends.Pos, "%s is a group of steps; pull it in with a step that says use: %[1]s", parent.Name)
	case m.Parent != nil && m.Kind != "" && m.Kind != parent.Kind:
		problems.Addf(m.Extends.Pos, "%s is of kind %s, not %s", parent.Name, parent.Kind, m.Kind)
	}
	m.Kind, m.Behaviour = cmp.Or(m.Kind, parent.Kind), cmp.Or(m.Behaviour, parent.Behaviour)
	changes, used := m.expandGroups(groups, &problems)
	m.inheritSettings(parent, used, &problems)
	if m.Kind == StepGroup {
		m.Steps = changes // they find their places in the module that uses them
		return problems
	}
	m.checkDeclarations(&problems)
	m.Steps = slices.Clone(parent.Steps)
	followers := map[string]string{}
	for _, change := range changes {
		if err := m.apply(change, followers); err != nil {
			err.Step = change.Name
			problems = append(problems, *err)
		}
	}
	slices.SortStableFunc(m.Steps, func(a, b Step) int { return cmp.Compare(a.Rank(false, false), b.Rank(false, false)) })
	for i := range m.Steps {
		m.checkStep(i, &problems)
	}
	return problems
}

// expandGroups returns the module's steps as written, with a group's steps in place of each use, and those groups.
func (m *Module) expandGroups(groups func(string) (*Module, error), problems *Problems) (steps []Step, used []*Module) {
	for _, step := range m.Steps {
		if !step.Use.Stated() {
			step.Module = m.Name
			steps = append(steps, step)
			continue
		}
		group, err := groups(step.Use.Value)
		switch {
		case err != nil:
			problems.Add(step.Use.Pos, err)
		case group.Kind != StepGroup:
			problems.Addf(step.Use.Pos, "use takes a module of kind steps, and %s is of kind %s", group.Name, group.Kind)
		case slices.ContainsFunc(step.stated, func(key string) bool { return key != "use" && key != "before" && key != "after" }):
			problems.Addf(step.Pos, "use takes only before or after; change one of the group's steps with replace")
		default:
			used = append(used, group)
			for _, member := range group.Steps {
				if len(member.anchors()) == 0 {
					member.Before, member.After = step.Before, step.After
				}
				steps = append(steps, member)
			}
		}
	}
	return steps, used
}

// inheritSettings fills in what the module does not state: from its groups, which count as its own text, and then from its parent.
func (m *Module) inheritSettings(parent *Module, groups []*Module, problems *Problems) {
	m.checkClashes(groups, problems)
	own, ownFills := m.Options, m.Fills
	m.Options, m.Fills = slices.Clone(parent.Options), slices.Clone(parent.Fills)
	for _, group := range groups {
		m.Fills = append(m.Fills, group.Fills...)
		m.changeOptions(group.Options, problems)
	}
	m.Fills = append(m.Fills, ownFills...)
	m.changeOptions(own, problems)
	for _, other := range append(groups, parent) {
		m.Needs = slices.Concat(other.Needs, m.Needs)
		for i, condition := range m.Declares.all() {
			*condition = cmp.Or(*condition, *other.Declares.all()[i])
		}
		for _, fragment := range other.Fragments {
			m.inheritFragment(fragment)
		}
	}
}

// checkClashes reports the settings that two groups give differently, unless the module decides them.
func (m *Module) checkClashes(groups []*Module, problems *Problems) {
	type given struct{ text, by string }
	first := map[string]given{}
	for _, group := range groups {
		note := func(what, text string, decided bool) {
			if earlier, known := first[what]; known && earlier.text != text && !decided {
				problems.Addf(m.Pos, "the groups %s and %s differ in %s; rename one, or state it in this module for both",
					earlier.by, group.Name, what)
			}
			first[what] = given{text, group.Name}
		}
		for _, option := range group.Options {
			note("option "+option.Name, option.Value.Default.Value, m.Options.Get(option.Name) != nil)
		}
		for _, fragment := range group.Fragments {
			note("fragment "+fragment.Name, fmt.Sprint(Strings(fragment.Value.Texts())), m.Fragments.Get(fragment.Name) != nil)
		}
		for i, condition := range group.Declares.all() {
			if condition.Stated() {
				note("declaration "+reflect.TypeFor[Declarations]().Field(i).Tag.Get("yaml"), condition.Value, m.Declares.all()[i].Stated())
			}
		}
	}
}

func (m *Module) checkDeclarations(problems *Problems) {
	for _, condition := range m.Declares.all() {
		kind := IKM
		if condition == &m.Declares.InDatabase || condition == &m.Declares.Compares {
			kind = LKM
		}
		if condition.Stated() && m.Kind != kind {
			problems.Addf(condition.Pos, "only a module of kind %s can declare this, and %s is of kind %s", kind, m.Name, m.Kind)
		}
	}
}

func (m *Module) inheritFragment(inherited Entry[Fragment]) {
	i := slices.Index(m.Fragments.Names(), inherited.Name)
	if i < 0 {
		m.Fragments = append(m.Fragments, inherited)
	} else if own, old := &m.Fragments[i].Value, inherited.Value; !own.Default.Stated() {
		*own = Fragment{old.Default, cmp.Or(own.Oracle, old.Oracle), cmp.Or(own.Postgres, old.Postgres), cmp.Or(own.SQLite, old.SQLite)}
	}
}

func (m *Module) changeOptions(own Map[Option], problems *Problems) {
	for _, entry := range own {
		option, inherited := entry.Value, m.Options.Entry(entry.Name)
		var err error
		switch {
		case inherited != nil && option.Remove:
			name := inherited.Name
			m.Options = slices.DeleteFunc(m.Options, func(e Entry[Option]) bool { return e.Name == name })
		case inherited != nil:
			old := &inherited.Value
			old.Help = cmp.Or(option.Help, old.Help)
			if option.Choices != nil {
				old.Choices = option.Choices
			}
			old.Default, err = old.Accept(cmp.Or(option.Default, old.Default))
		case !option.Default.Stated():
			problems.Addf(entry.Pos, "option %s needs a default, which also gives its type", entry.Name)
		default:
			option.Default, err = option.Accept(option.Default)
			m.Options = append(m.Options, Entry[Option]{entry.Name, entry.Pos, option})
		}
		if err != nil {
			problems.Addf(entry.Pos, "option %s %s", entry.Name, err)
		}
	}
}

// StepNames lists the names of the steps in order.
func (m *Module) StepNames() []string {
	names := make([]string, len(m.Steps))
	for i := range m.Steps {
		names[i] = m.Steps[i].Name
	}
	return names
}

// apply makes one written step's change. followers holds the last step put
// after each anchor, so that several keep the order in which they are written.
func (m *Module) apply(step Step, followers map[string]string) *Problem {
	anchors, names := step.anchors(), m.StepNames()
	switch {
	case len(anchors) > 1:
		return new(Problemf(step.Pos, "a step takes only one of before, after, replace and remove"))
	case step.Name == "" && !step.Replace.Stated() && !step.Remove.Stated():
		return new(Problemf(step.Pos, "the step has no name"))
	case slices.Contains(names, step.Name) && step.Name != step.Replace.Value:
		return new(Problemf(step.Pos, "there is already a step of this name; to change it, say replace: %s", step.Name))
	case len(anchors) == 0:
		if m.Kind == procedureKind {
			step.Phase = cmp.Or(step.Phase, plan.Apply)
		}
		step.Phase = cmp.Or(step.Phase, plan.Prepare)
		m.Steps = append(m.Steps, step)
		return nil
	}
	anchor := anchors[0]
	i := slices.Index(names, anchor.Value)
	switch {
	case i < 0:
		return new(Problemf(anchor.Pos, "there is no step %q%s", anchor, suggest.Hint(anchor.Value, names)))
	case step.Remove.Stated():
		m.Steps = slices.Delete(m.Steps, i, i+1)
		return nil
	case step.Replace.Stated():
		m.Steps[i] = step.over(m.Steps[i])
		return nil
	case step.Phase != "" && step.Phase != m.Steps[i].Phase:
		return new(Problemf(step.Pos, "the step says phase: %s, but %q is in %s", step.Phase, anchor, m.Steps[i].Phase))
	}
	// The step moves with its anchor, unless it stays on the right side of it anyway.
	if order := m.Steps[i].Order; order != EarlyIfOwnParent || step.Before.Stated() {
		step.Order = cmp.Or(step.Order, order)
	}
	step.Phase = m.Steps[i].Phase
	if step.After.Stated() {
		i = max(i, slices.Index(names, followers[anchor.Value])) + 1
		followers[anchor.Value] = step.Name
	}
	m.Steps = slices.Insert(m.Steps, i, step)
	return nil
}

func (s *Step) anchors() []Text { return stated(s.Before, s.After, s.Replace, s.Remove) }

// over lays a replacement over the step that it replaces. What it does not restate stays.
func (s Step) over(old Step) Step {
	merged := old
	merged.Pos, merged.Module = s.Pos, s.Module
	switch {
	case s.Check != "":
		merged.SQL, merged.SourceSQL, merged.TargetSQL, merged.Unconverted = Text{}, Text{}, Text{}, ""
	case s.SQL.Stated():
		merged.Check, merged.Unconverted, merged.InheritsSource = "", "", old.SourceSQL.Stated()
		if !strings.Contains(strings.ToUpper(s.SQL.Value), plan.VanishedColumn) {
			merged.TargetSQL = Text{} // this sql would take a vanished key for a source row
		}
	}
	merged.InheritsSource = merged.InheritsSource && !s.SourceSQL.Stated()
	if len(s.Statements()) > 0 || s.Phase != "" {
		merged.Touches, merged.AtCommit = "", false // they vouched for the old SQL, in the old place
	}
	from, to := reflect.ValueOf(s), reflect.ValueOf(&merged).Elem()
	for _, setting := range fieldsOf(from.Type()) {
		if slices.Contains(s.stated, setting.key) {
			to.FieldByIndex(setting.Index).Set(from.FieldByIndex(setting.Index))
		}
	}
	return merged
}
