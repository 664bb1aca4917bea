// Package templating parses and runs the texts of modules, strictly and within
// limits. It knows nothing of what the helpers mean.
package templating

import (
	"maps"
	"slices"
	"strings"
	"text/template"

	"km/km"
	"km/km/dialect"
	"km/templates"
)

// Set holds parsed templates. One goroutine uses it at a time.
type Set struct {
	// Admit, if set, is asked before a template runs whether it may call these helpers.
	Admit func(helpers []string) error

	templates *template.Template
	functions template.FuncMap
	compiled  map[km.Text]*Template
	files     []string                        // by the number that starts a template's name
	builtIn   map[string]map[string]*Template // by file, then by name

	ticks, depth int
	outputs      [maxIncludeDepth]boundedOutput // by depth
}

// Template is a parsed text.
type Template struct {
	parsed *template.Template
	// Includes names the fragments that it may include.
	Includes []string
	helpers  []string
}

// ComputedName stands in Includes for a name that only rendering tells.
const ComputedName = ""

// NewSet returns a Set whose templates can call these helpers, and a part of sprig.
func NewSet(helpers template.FuncMap) *Set {
	s := &Set{functions: allowedSprig(), compiled: map[km.Text]*Template{}, builtIn: map[string]map[string]*Template{}}
	maps.Copy(s.functions, helpers)
	s.templates = template.New("").Option("missingkey=error").Funcs(s.functions)
	return s
}

// Compile parses a text, once.
func (s *Set) Compile(text km.Text) (*Template, error) {
	if t := s.compiled[text]; t != nil {
		return t, nil
	}
	parsed, err := s.parse(text)
	if err != nil {
		return nil, err
	}
	whole := parsed[""]
	for name, defined := range parsed {
		if name != "" {
			whole.Includes = append(whole.Includes, defined.Includes...)
			whole.helpers = append(whole.helpers, defined.helpers...)
		}
	}
	s.compiled[text] = whole
	return whole, nil
}

// Render is Compile and Execute.
func (s *Set) Render(text km.Text, dot any) (string, error) {
	if !strings.Contains(text.Value, "{{") {
		return strings.TrimSpace(text.Value), nil
	}
	t, err := s.Compile(text)
	if err != nil {
		return "", err
	}
	return s.Execute(t, dot, text.Pos)
}

// AsCondition makes a template of a step's when, which may be written with or without braces.
// It gives text where the condition holds.
func AsCondition(when km.Text) km.Text {
	condition := strings.TrimSpace(when.Value)
	if inner, braced := strings.CutPrefix(condition, "{{"); braced {
		condition = strings.TrimSuffix(inner, "}}")
	}
	when.Value = "{{if " + condition + "}}1{{end}}"
	return when
}

// fragmentFiles lists the files that hold a database's fragments. An earlier one wins.
func fragmentFiles(d dialect.Dialect) [7]string {
	return [...]string{string(d), "common", "replay", "vacate", "kept", "narrow", "marks"}
}

// BuiltInFragment returns km's fragment for a database, or else the common one, or nil.
func (s *Set) BuiltInFragment(d dialect.Dialect, name string) *Template {
	for _, file := range fragmentFiles(d) {
		if t := s.fragmentFile(file)[name]; t != nil {
			return t
		}
	}
	return nil
}

// BuiltInFragments lists the names of km's fragments for a database.
func (s *Set) BuiltInFragments(d dialect.Dialect) []string {
	var names []string
	for _, file := range fragmentFiles(d) {
		names = append(names, slices.Sorted(maps.Keys(s.fragmentFile(file)))...)
	}
	return names
}

func (s *Set) fragmentFile(name string) map[string]*Template {
	if s.builtIn[name] == nil {
		file := "fragments/" + name + ".sql"
		data, err := templates.Files.ReadFile(file)
		if err == nil {
			s.builtIn[name], err = s.parse(km.Text{Value: string(data), Pos: km.Pos{File: "templates/" + file, Line: 1}})
		}
		if err != nil {
			panic(err) // the files are part of the binary
		}
	}
	return s.builtIn[name]
}
