package render_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"km/internal/base/sqlscan"
	"km/internal/rig/plsql"
	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/render"
	"km/render/golden"
	"km/render/lint"
	"km/render/script"
)

var update = flag.Bool("update", false, "rewrite the expected files")

// A case is a project in testdata/cases. One with a findings.txt is linted. Any
// other is rendered in each of its contexts and compared with golden/, and with
// scripts/ if it has that folder.
func TestCases(t *testing.T) {
	dirs, err := filepath.Glob("../testdata/cases/*")
	if err != nil || len(dirs) == 0 {
		t.Fatal("no cases", err)
	}
	var oracleSQL []string
	for _, dir := range append(dirs, "../testdata/example", "../examples/monthly-reload", "../examples/star-schema") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			if exists(dir, "findings.txt") {
				checkFindings(t, dir)
				return
			}
			for _, context := range append(load(t, dir, "").Contexts, "") {
				oracleSQL = append(oracleSQL, checkPlans(t, load(t, dir, context))...)
			}
		})
	}
	t.Run("Oracle's grammar", func(t *testing.T) {
		slices.Sort(oracleSQL)
		plsql.Check(t, slices.DeleteFunc(slices.Compact(oracleSQL), func(sql string) bool { return sql == "" || beyondGrammar.MatchString(sql) }))
	})
}

// The grammar has no ALTER TABLE that exchanges or modifies a partition.
var beyondGrammar = regexp.MustCompile(`^alter table \S+ (exchange|modify) partition`)

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func load(t *testing.T, dir, context string) *km.Project {
	t.Helper()
	project, err := km.Load(dir, km.Options{Context: context})
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func mappingsOf(t *testing.T, project *km.Project) []*km.Mapping {
	t.Helper()
	mappings, err := project.Mappings()
	if err != nil {
		t.Fatal(err)
	}
	return mappings
}

func compare(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s differs; if that is right, run with -update: %v (-want +got):\n%s", path, err, diff)
	}
}

func checkFindings(t *testing.T, dir string) {
	project := load(t, dir, "")
	var text strings.Builder
	for _, finding := range lint.Check(project, render.New(project, render.Options{}), mappingsOf(t, project), true) {
		fmt.Fprintf(&text, "%s [%s] %s\n", map[bool]string{true: "warning", false: "error"}[finding.Warning], finding.Code, finding.Error())
	}
	compare(t, filepath.Join(dir, "findings.txt"), text.String())
}

// checkPlans returns the statements that are for Oracle.
func checkPlans(t *testing.T, project *km.Project) (oracleSQL []string) {
	plans, err := render.New(project, render.Options{}).Plans(mappingsOf(t, project)...)
	if err != nil {
		t.Fatal(err)
	}
	previews, err := render.New(project, render.Options{Scratch: "plan"}).Plans(mappingsOf(t, project)...)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range plans {
		compare(t, filepath.Join(project.Dir, golden.File(project, p.Name)), golden.Content(project, p))
		if exists(project.Dir, "scripts") {
			text, err := script.Write(p)
			if oracleSQL = append(oracleSQL, blocksOf(text)...); err != nil {
				text = "-- " + err.Error() + "\n"
			}
			compare(t, filepath.Join(project.Dir, "scripts", p.Name+".sql"), text)
		}
		oracleSQL = append(oracleSQL, forOracle(p, previews[i])...)
	}
	return oracleSQL
}

func forOracle(p, inScratch *plan.Plan) (sql []string) {
	g := p.Guard
	statements := []plan.Statement{g.AnyRow, g.CountAll, g.CountInScope, g.CountSource}
	if preview := inScratch.Preview; preview != nil {
		statements = append(statements, preview.Counts, preview.Inserts, preview.Updates, preview.Deletes, preview.Rejects)
	}
	for _, step := range p.Steps {
		statements = append(statements, step.Action.Statements()...)
		for _, measure := range step.Effect.Measures() {
			statements = append(statements, measure.Statement)
		}
	}
	for _, statement := range statements {
		if p.Connections[statement.Connection].Dialect == dialect.Oracle {
			asSent, _ := sqlscan.PasteInto(dialect.Oracle, statement.SQL, func(name string) (string, bool) { return "0", plan.TotalNamed(name) != "" })
			sql = append(sql, asSent)
		}
	}
	return sql
}

// blocksOf returns a script's PL/SQL, found as SQL*Plus finds it: from DECLARE or BEGIN to a lone slash.
func blocksOf(text string) (blocks []string) {
	block := ""
	for line := range strings.Lines(text) {
		switch {
		case line == "/\n":
			blocks, block = append(blocks, strings.TrimSpace(block)), ""
		case block != "" || line == "declare\n" || line == "begin\n":
			block += line
		}
	}
	return blocks
}
