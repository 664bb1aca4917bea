package main

import (
	"context"
	_ "embed"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

// A recipe defines two psql scripts for a table, "source" and "target". The first is piped into the second.
var (
	//go:embed recipes/odi.sql
	odiRecipe string
	//go:embed recipes/merge.sql
	mergeRecipe string
)

// ingredients is what a recipe knows of a table.
type ingredients struct {
	Table       string
	Partitioned bool
	// LocalSource is the source table if it is in the target's database.
	LocalSource          string
	Columns, Key, Values []string
}

func (t *transfer) odi() contender   { return t.byRecipe("ODI recipe", odiRecipe) }
func (t *transfer) merge() contender { return t.byRecipe("COPY + MERGE", mergeRecipe) }

// plainCopy fills an empty target as fast as PostgreSQL can.
func (t *transfer) plainCopy() contender {
	table := t.tables[0].name
	line := t.source.(postgresDatabase).psql("-c", "copy "+table+" to stdout (format binary)") + " | " +
		t.target.(postgresDatabase).psql("-c", "copy "+table+" from stdin (format binary)")
	return contender{name: "COPY alone", command: []string{"sh", "-c", line}}
}

// byRecipe runs a recipe table by table. All tables share one connection to
// each server, so that the recipe does not pay for starting psql again and again.
func (t *transfer) byRecipe(name, recipe string) contender {
	dir := t.lab.newPath(name)
	line := t.target.(postgresDatabase).psql("-f", filepath.Join(dir, "target.sql"))
	if !t.local() {
		line = t.source.(postgresDatabase).psql("-f", filepath.Join(dir, "source.sql")) + " | " + line
	}
	return contender{name: name, command: []string{"sh", "-c", line}, setUp: func(context.Context) error {
		scripts, err := t.scripts(recipe)
		if err != nil {
			return err
		}
		return writeFiles(dir, scripts)
	}}
}

func (t *transfer) scripts(recipe string) (map[string]string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"list": joining(", "), "all": joining(" and ")}).Parse(recipe)
	if err != nil {
		return nil, err
	}
	scripts := map[string]string{}
	for _, side := range []string{"source", "target"} {
		var script strings.Builder
		for _, table := range t.tables {
			if err := parsed.ExecuteTemplate(&script, side, t.ingredientsOf(table)); err != nil {
				return nil, err
			}
		}
		scripts[side+".sql"] = script.String()
	}
	return scripts, nil
}

func (t *transfer) ingredientsOf(table table) ingredients {
	in := ingredients{Table: table.name, Partitioned: table.partitions > 0, Columns: table.columnNames(), Key: table.key}
	in.Values = slices.DeleteFunc(table.columnNames(), func(name string) bool { return slices.Contains(table.key, name) })
	if t.local() {
		in.LocalSource = t.sourceName(table.name)
	}
	return in
}

// joining returns a helper that repeats a pattern with each name in place of its @.
func joining(separator string) func(pattern string, names []string) string {
	return func(pattern string, names []string) string {
		parts := make([]string, len(names))
		for i, name := range names {
			parts[i] = strings.ReplaceAll(pattern, "@", name)
		}
		return strings.Join(parts, separator)
	}
}

func findComparator() (path string, installed bool) {
	path, err := exec.LookPath("pg_comparator")
	return path, err == nil
}

// comparatorExtension gives a database pg_comparator's checksum functions.
const comparatorExtension = "create extension pgcmp"

// comparator is pg_comparator, with a folding factor that suits 1% churn better than its default.
func (t *transfer) comparator(path string) contender {
	address := func(d database) string {
		place, _, _ := strings.Cut(strings.TrimPrefix(d.url(), "postgres://"), "?")
		return "pgsql://" + place + "/" + t.tables[0].name
	}
	return contender{name: "pg_comparator", command: []string{
		path, "--synchronize", "--do-it", "--no-report", "--max-ratio=2", "--folding-factor=4", address(t.source), address(t.target),
	}}
}
