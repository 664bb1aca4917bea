package workflow

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"km/km"
	"km/km/schema"
	"km/render"
	"km/runner"
)

// Reversed is a model, and how it compares with the database.
type Reversed struct {
	File    string `json:"file"`
	Columns int    `json:"columns"`
	State   string `json:"state"`
	Error   string `json:"error,omitempty"`
}

// The states of a model.
const (
	New         = "new"
	Changed     = "changed"
	Unchanged   = "unchanged"
	Gone        = "gone" // its table or its query is
	Removed     = "removed"
	Undescribed = "not described" // the database does not take its query
)

// Reversal is a request to bring models in step with a database.
type Reversal struct {
	Connection string
	// Patterns names tables, and mappings whose sources are queries; all of both for none.
	Patterns []string
	// Prune removes the models that are gone, and Check changes no file.
	Prune, Check bool
}

// Reverse writes the models of a connection's tables and queries.
func Reverse(ctx context.Context, r *runner.Runner, project *km.Project, request Reversal) ([]Reversed, error) {
	c, err := project.Connection(request.Connection)
	if err != nil {
		return nil, km.Problemf(km.Pos{}, "%s", err)
	}
	if len(request.Patterns) == 0 {
		request.Patterns = []string{"*"}
	}
	v := &reverser{Reversal: request, runner: r, project: project, on: c, matched: map[string]bool{}}
	for _, stage := range []func(context.Context) error{v.findGone, v.findQueries, v.findTables, v.write} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return v.report(), nil
}

type reverser struct {
	Reversal
	runner  *runner.Runner
	project *km.Project
	on      *km.Connection
	matched map[string]bool // the patterns that need not match a table
	models  []model
}

type model struct {
	Reversed
	text []byte
}

// wants reports whether a name that is no table of the database is asked for.
func (v *reverser) wants(name string) bool {
	wanted := false
	for _, pattern := range v.Patterns {
		if km.Matcher(strings.ReplaceAll(pattern, `"`, ""))(name) {
			wanted, v.matched[pattern] = true, true
		}
	}
	return wanted
}

func (v *reverser) findGone(ctx context.Context) error {
	files := v.project.ModelFiles(v.on)
	if len(files) == 0 {
		return nil
	}
	var names []schema.Name
	for _, ref := range files {
		names = append(names, ref.Name())
	}
	dictionary, err := v.runner.Describe(ctx, v.on.ForPlan(v.project.Dir), false, names)
	if err != nil {
		return err
	}
	if len(dictionary.Tables) == 0 && v.Prune && len(files) > 1 {
		return km.Problemf(km.Pos{}, "connection %s sees no table of any of its models, so nothing is pruned; check its URL and its rights", v.on.Name)
	}
	there := map[string]bool{}
	for _, table := range dictionary.Tables {
		there[v.on.Ref(table.Name).Place()] = true
		if table.Schema == dictionary.OwnSchema && v.on.Schema == "" {
			there[v.on.Ref(schema.Name{Table: table.Table}).Place()] = true
		}
	}
	for file, ref := range files {
		if !there[ref.Place()] && v.wants(schema.Name{Schema: ref.Schema, Table: ref.Table}.String()) {
			v.models = append(v.models, model{Reversed: Reversed{File: file, State: Gone}})
		}
	}
	return nil
}

func (v *reverser) findQueries(ctx context.Context) error {
	mappings, _ := v.project.Mappings() // a mistake in them must not keep anyone from writing models
	files, err := v.project.QueryModelFiles(v.on)
	renderer := render.New(v.project, render.Options{})
	for _, m := range mappings {
		if len(m.Problems) > 0 { // it may have any query
			files = slices.DeleteFunc(files, func(file string) bool { return strings.HasPrefix(path.Base(file), km.FileName(m.Name)+".") })
		}
		for _, source := range queriesOf(m) {
			query := m.Query(source)
			files = slices.DeleteFunc(files, func(file string) bool { return file == query.File() })
			if query.Connection != v.on || !v.wants(m.Name) {
				continue
			}
			columns, failure := describeQuery(ctx, v.runner, renderer, m, source.Value)
			found := model{Reversed: Reversed{File: query.File(), Columns: len(columns)}}
			if failure == nil {
				found.text, failure = v.project.QueryModelText(query, columns)
			}
			if failure != nil {
				found.State, found.Error = Undescribed, failure.Error()
			}
			v.models = append(v.models, found)
		}
	}
	for _, file := range files {
		if mapping, _, _ := strings.Cut(path.Base(file), "."); v.wants(mapping) {
			v.models = append(v.models, model{Reversed: Reversed{File: file, State: Gone}})
		}
	}
	return err
}

func (v *reverser) findTables(ctx context.Context) error {
	dictionary, err := findTables(ctx, v.runner, v.project, v.on, v.Patterns, v.matched)
	if err != nil {
		return err
	}
	for _, table := range dictionary.Tables {
		file, text, err := v.project.ModelText(v.on, table, dictionary.OwnSchema)
		if err != nil {
			return err
		}
		v.models = append(v.models, model{Reversed{File: file, Columns: len(table.Columns)}, text})
	}
	return nil
}

func (v *reverser) write(context.Context) (err error) {
	for i := 0; i < len(v.models) && err == nil; i++ {
		m := &v.models[i]
		file := filepath.Join(v.project.Dir, m.File)
		if m.State == "" {
			m.State = stateOf(file, m.text)
		}
		switch {
		case v.Check:
		case m.State == New, m.State == Changed:
			err = WriteFile(file, m.text)
		case m.State == Gone && v.Prune:
			m.State, err = Removed, os.Remove(file)
		}
	}
	return err
}

func stateOf(file string, text []byte) string {
	switch old, err := os.ReadFile(file); {
	case err != nil:
		return New
	case strings.ReplaceAll(string(old), "\r\n", "\n") != strings.ReplaceAll(string(text), "\r\n", "\n"):
		return Changed
	}
	return Unchanged
}

func (v *reverser) report() []Reversed {
	report := make([]Reversed, len(v.models))
	for i, m := range v.models {
		report[i] = m.Reversed
	}
	slices.SortFunc(report, func(a, b Reversed) int { return strings.Compare(a.File, b.File) })
	return report
}

// WriteFile writes a file of a project, and the folders that lead to it.
func WriteFile(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o666)
}
