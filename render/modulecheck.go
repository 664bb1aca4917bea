package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"km/internal/base/suggest"
	"km/km"
	"km/km/dialect"
	"km/render/internal/helper"
	"km/render/internal/templating"
)

// ModuleProblems returns the mistakes in a module that show without any mapping, also in steps that none reaches.
func (r *Renderer) ModuleProblems(m *km.Module) km.Problems {
	e := r.borrowEngine()
	defer r.returnEngine(e)
	return r.moduleProblems(e.Templates(), m)
}

func (r *Renderer) moduleProblems(templates *templating.Set, m *km.Module) km.Problems {
	return r.checked.get(m, func() km.Problems {
		var problems km.Problems
		for _, text := range m.Templates() {
			if text.Pos.Embedded() {
				continue
			}
			known := len(problems)
			if problems.Add(text.Pos, odiSyntax(text.Text)); len(problems) == known {
				_, err := compile(templates, text)
				problems.Add(text.Pos, err)
			}
			for i := known; i < len(problems); i++ {
				problems[i].Step = text.Step
			}
		}
		if len(problems) > 0 {
			return problems
		}
		return r.unusedFragments(templates, m)
	})
}

func compile(templates *templating.Set, text km.Template) (*templating.Template, error) {
	if text.Condition {
		return templates.Compile(templating.AsCondition(text.Text))
	}
	return templates.Compile(text.Text)
}

// odiCode matches ODI's four kinds of brackets with what only ODI puts into them, and so not `<@`, `like '<%'` or `<?xml`.
var odiCode = regexp.MustCompile(`<[%?$@](=[^>]*[%?$@]>|[^>]*\b(odiRef|snpRef)\.|\s*(\}|(if|for)\s*\(|@\s*INCLUDE\b))`)

func odiSyntax(text km.Text) error {
	at := odiCode.FindStringIndex(text.Value)
	if at == nil {
		return nil
	}
	text.Pos.Line += strings.Count(text.Value[:at[0]], "\n")
	return km.Problem{Pos: text.Pos, Code: km.CodeODISyntax, Message: fmt.Sprintf(
		"%s…%s> is ODI's syntax, which km does not run; `km import - < FILE` prints such text as a template",
		text.Value[at[0]:at[0]+2], text.Value[at[0]+1:at[0]+2])}
}

// unusedFragments finds the fragments that could never be rendered. One with a
// misspelt name would leave in force the very fragment that it was meant to replace.
func (r *Renderer) unusedFragments(templates *templating.Set, m *km.Module) km.Problems {
	unused := slices.DeleteFunc(slices.Clone(m.Fragments), func(f km.Entry[km.Fragment]) bool { return f.Pos.File != m.Pos.File })
	if len(unused) == 0 || m.Kind == km.StepGroup {
		return nil
	}
	modules := []*km.Module{m}
	for _, name := range r.project.ModuleNames() {
		if other, err := r.project.Module(name); err == nil {
			modules = append(modules, other)
		}
	}
	known := map[string]bool{}
	for _, heir := range modules { // a fragment may be there for the modules that extend this one
		if inherits(heir, m) {
			reach(templates, heir, modules, known)
		}
	}
	var problems km.Problems
	for _, fragment := range unused {
		hint := suggest.Hint(fragment.Name, slices.Sorted(maps.Keys(known)))
		mayBeComputed := known[templating.ComputedName] && !strings.HasSuffix(hint, "?")
		kind, _, _ := strings.Cut(fragment.Name, " ")
		if !known[fragment.Name] && !known[kind+" "] && !mayBeComputed {
			problems = append(problems, km.Problem{Pos: fragment.Pos, Code: km.CodeUnusedFragment,
				Message: fmt.Sprintf("nothing includes the fragment %q%s", fragment.Name, hint)})
		}
	}
	return problems
}

func inherits(heir, ancestor *km.Module) bool {
	return heir != nil && (heir == ancestor || inherits(heir.Parent, ancestor))
}

// reach adds the names of all the fragments that may be asked of a module.
func reach(templates *templating.Set, m *km.Module, all []*km.Module, known map[string]bool) {
	asked, includes := slices.Clone(helper.IncludedByHelpers), map[string][]string{}
	askers := []*km.Module{m}
	if m.Kind == km.IKM { // an LKM, a CKM and km itself ask the IKM for what they lack
		asked = append(asked, ownFragments...)
		askers = append(askers, slices.DeleteFunc(slices.Clone(all), func(o *km.Module) bool { return o.Kind != km.LKM && o.Kind != km.CKM })...)
	}
	for _, asker := range askers {
		for _, text := range asker.Templates() {
			if t, err := compile(templates, text); err == nil && text.Fragment == "" {
				asked = append(asked, t.Includes...)
			} else if err == nil {
				includes[text.Fragment] = append(includes[text.Fragment], t.Includes...)
			}
		}
	}
	seen := map[string]bool{}
	for i := 0; i < len(asked); i++ {
		name := asked[i]
		if seen[name] {
			continue
		}
		seen[name], known[name] = true, true
		asked = append(asked, includes[name]...)
		for _, d := range dialect.All() {
			if t := templates.BuiltInFragment(d, name); t != nil && name != templating.ComputedName {
				asked = append(asked, t.Includes...)
			}
		}
	}
}
