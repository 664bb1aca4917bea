// Package lint finds what can be known to be wrong in a project with no database.
package lint

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"km/km"
	"km/km/plan"
	"km/render"
)

// The codes of the findings that only lint makes. Package render has the others.
const (
	CodeUnusedOption = "unused-option"
)

// Check renders mappings and returns every finding. With whole, it also reads
// the models and modules that none of them uses.
func Check(project *km.Project, r *render.Renderer, mappings []*km.Mapping, whole bool) km.Problems {
	problems := r.Each(mappings, func(int, *plan.Plan) {})
	for i, p := range problems {
		// A run goes ahead with these, since a trigger or a wish may explain them; a review should stop.
		if p.Code == render.CodeUnfilledColumn || p.Code == render.CodeClockInCompare {
			problems[i].Warning = false
		}
	}
	modules := project.ModuleNames()
	var unreached km.Problems
	if whole {
		unreached = project.ModelProblems()
	} else {
		modules = slices.DeleteFunc(modules, func(name string) bool {
			return !slices.ContainsFunc(mappings, func(m *km.Mapping) bool { return m.IKM.Value == name || m.LKM.Value == name || m.CKM.Value == name })
		})
	}
	var options []string
	for _, name := range modules {
		module, err := project.Module(name)
		if unreached.Add(km.Pos{}, err); err == nil {
			unreached = slices.Concat(unreached, r.ModuleProblems(module), optionFindings(project, module))
			options = append(options, module.Options.Names()...)
		}
	}
	for _, entry := range project.Defaults.Options {
		if whole && !slices.ContainsFunc(options, func(name string) bool { return strings.EqualFold(name, entry.Name) }) {
			problems = append(problems, km.Problem{Pos: entry.Pos, Code: render.CodeUndeclaredOption, Message: fmt.Sprintf("no module has an option %q", entry.Name)})
		}
	}
	for _, p := range unreached {
		if !slices.ContainsFunc(problems, func(known km.Problem) bool { return known.Pos == p.Pos && known.Code == p.Code }) {
			problems = append(problems, p)
		}
	}
	return problems.Merged()
}

var optionRead = regexp.MustCompile("getOption\\s+[\"`]([^\"`]+)[\"`]")

// readByKM are the options that km itself looks for in every module.
var readByKM = []string{"DELETE_ALL", "TRUNCATE", "RECYCLE_ERRORS", "IN_DATABASE"}

// optionFindings reads a module's text, and so also reaches the steps that no mapping switches on.
func optionFindings(project *km.Project, m *km.Module) km.Problems {
	if m.Builtin {
		return nil
	}
	var problems km.Problems
	for _, step := range m.Steps {
		for _, text := range []km.Text{step.When, step.SQL, step.SourceSQL, step.TargetSQL, step.Refuse, step.Warn} {
			for _, at := range optionRead.FindAllStringSubmatchIndex(text.Value, -1) {
				if name := text.Value[at[2]:at[3]]; m.Options.Get(name) == nil && m.Kind == km.IKM && step.Unconverted == "" && !text.Pos.IsBuiltin() {
					pos := km.Pos{File: text.Pos.File, Line: text.Pos.Line + strings.Count(text.Value[:at[0]], "\n")}
					problems = append(problems, km.Problem{Pos: pos, Code: render.CodeUndeclaredOption, Step: step.Name,
						Message: fmt.Sprintf("%s declares no option %q", m.Name, name)})
				}
			}
		}
	}
	source, _ := fs.ReadFile(project.Files(), m.Pos.File)
	for _, entry := range m.Options {
		uses := regexp.MustCompile("(?i)([\"`]|option: *)" + regexp.QuoteMeta(entry.Name) + `\b`)
		if entry.Value.Module == m.Name && !uses.Match(source) && !slices.Contains(readByKM, entry.Name) {
			problems = append(problems, km.Problem{Pos: entry.Pos, Code: CodeUnusedOption, Warning: true,
				Message: fmt.Sprintf("no step of %s reads option %s", m.Name, entry.Name)})
		}
	}
	return problems
}
