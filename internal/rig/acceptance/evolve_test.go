package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"km/internal/app/workflow"
	"km/km"
	"km/km/dialect"
)

const (
	narrowColumns  = "id <integer> not null primary key, v <varchar(3)>, n <numeric(5,1)>"
	widenedColumns = "id <integer> not null primary key, v <varchar(20)>, n <numeric(6,3)>, more <varchar(5)> not null"
)

func (w *world) widenSource() {
	w.ddl(w.src, "drop table s", "create table s ("+widenedColumns+")")
	w.source("1|a|1.5|x", "2|much longer|2.125|y")
}

func (w *world) wantTypes(table, want string) {
	w.Helper()
	conn := w.dst.Connect(w.T)
	tables, err := conn.Tables(w.Context(), "", []string{table})
	if err != nil {
		w.Fatal(err)
	}
	var sizes []string
	for _, c := range tables[0].Columns[1:] {
		_, size, _ := strings.Cut(strings.NewReplacer(" CHAR", "", " BYTE", "", ")", "").Replace(c.Type.Name), "(")
		sizes = append(sizes, strings.ToLower(c.Name)+" "+size)
	}
	w.wantMatch(strings.Join(sizes, "; "), "^"+want+"$")
}

func TestEvolveFollowsTheLiveSource(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(narrowColumns, narrowColumns+", own <varchar(7)>")
		w.ddl(w.dst, "create table next ("+narrowColumns+")")
		w.mapping("evolve: true", "ikm: incremental-update")
		w.named("next", "source: dst.t", "target: dst.next", "evolve: true", "columns: {own: {skip: true}}")
		w.target("9|z|9999.5|kept")
		w.widenSource()
		if alters := w.all("ok ok", as(workflow.Preview))[0].Alters; len(alters) != 3 {
			w.Fatalf("the preview has %q, want three statements", alters)
		}
		w.wantTypes("t", "v 3; n 5,1; own 7")
		w.all("ok ok")
		w.wantTypes("t", "v 20; n 7,3; own 7; more 5?")
		w.wantRows("select id, v, more from next where n in (1.5, 2.125, 9999.5)", "1|a|x", "2|much longer|y", "9|z|NULL")

		w.ddl(w.src, "drop table s", "create table s ("+narrowColumns+", more <varchar(1)>)")
		if alters := w.all("ok ok")[0].Alters; alters != nil {
			w.Fatalf("a narrower source gave %q", alters)
		}
	})
}

func TestEvolveFollowsTheReviewedModel(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(narrowColumns, narrowColumns)
		w.reverse("src", "dst")
		w.widenSource()
		w.stops(`km reverse src s.*evolve: true has km run:\salter table \S+ (modify|alter column) v`)
		w.mapping("evolve: true")
		w.stops("differs from its model")
		w.wantTypes("t", "v 3; n 5,1")
		w.reverse("src")
		w.ok()
		w.wantRows("select v, more from t", "a|x", "much longer|y")
	})
}

func TestEvolveKeepsACollationAndADomain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.dst.Exec(t, "create domain code as varchar(3) check (value <> '')")
	w.tables(keyedColumns+", c varchar(9)", `id smallint primary key, v varchar(3) collate "C", c code`)
	w.mapping("evolve: true")
	w.source("70000|longer|a")
	w.ok()
	w.wantRows("select pg_typeof(id)::text, collation for (v), pg_typeof(c)::text from t", `integer|"C"|code`)
}

func TestWildcardNamesATableThatHasNoModel(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.src, "create table s ("+keyedColumns+")")
		w.reverse("src")
		w.ddl(w.src, "create table fresh ("+keyedColumns+")", "create table unwanted ("+keyedColumns+")", "create view seen as select * from s")
		w.mapping("source: src.*", "target: dst.*", "create: true", "exclude: unwanted")
		var warnings []string
		w.all("ok", func(r *workflow.Request) { r.Warn = func(p km.Problem) { warnings = append(warnings, p.Message) } })
		w.wantMatch(strings.Join(warnings, "\n"), "^src.fresh has no model[^\n]*$")
	})
}

func TestReverseChecksAndPrunes(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.src, "create table a (id <integer>)", "create table b (id <integer>)", "create table c (id <integer>)")
		w.mapping("source: {connection: src, query: select * from c}")
		w.reverse("src")
		w.ddl(w.src, "drop table a", "alter table b add v <integer>", "create table d (id <integer>)")
		if err := os.Remove(filepath.Join(w.dir, "mappings", "m.yaml")); err != nil {
			w.Fatal(err)
		}
		wantStates := func(request workflow.Reversal, want string) {
			w.Helper()
			request.Connection = "src"
			var states []string
			for _, model := range w.reverseWith(request) {
				states = append(states, model.State)
			}
			w.wantMatch(strings.Join(states, " "), "^"+want+"$")
		}
		wantStates(workflow.Reversal{Check: true, Prune: true}, "gone changed unchanged new gone")
		wantStates(workflow.Reversal{}, "gone changed unchanged new gone")
		wantStates(workflow.Reversal{Prune: true, Patterns: []string{"a"}}, "removed")
		wantStates(workflow.Reversal{Prune: true}, "unchanged unchanged unchanged removed")
		wantStates(workflow.Reversal{Check: true}, "unchanged unchanged unchanged")
	})
}

func TestDateKeyThatGainsATimeIsNotLoadedTwice(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.SQLite, false)
	w.tables("id date primary key", "id date primary key")
	w.source("2024-01-01")
	w.ok()
	w.src.Exec(t, "alter table s alter id type timestamp")
	w.mapping("ikm: incremental-update")
	w.refused("spells a time of its key otherwise")
}
