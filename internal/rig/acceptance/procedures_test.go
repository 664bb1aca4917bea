package acceptance

import (
	"strings"
	"testing"

	"km/internal/app/workflow"
	"km/km"
	"km/km/dialect"
	"km/runner"
)

// procedure writes one on dst. Each step is its settings, and then its SQL.
func (w *world) procedure(name, settings string, steps ...string) {
	text := "connection: dst\n" + settings + "\nsteps:\n"
	for i, step := range steps {
		lines := strings.Split(step, "\n")
		lines[len(lines)-1] = "sql: |\n      " + lines[len(lines)-1]
		text += "  - name: Step " + string(rune('A'+i)) + "\n    " + strings.Join(lines, "\n    ") + "\n"
	}
	w.write("procedures/"+name+".yaml", text)
}

func names(results []*runner.Result) string {
	var list []string
	for _, r := range results {
		list = append(list, r.Name)
	}
	return strings.Join(list, " ")
}

func (w *world) wantOrder(results []*runner.Result, want string) {
	w.Helper()
	if got := names(results); got != want {
		w.Fatalf("the order is %q, want %q", got, want)
	}
}

func TestProcedureTakesItsPlaceByItsSQL(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.usual(nil, numbered(1, 3))
		w.ddl(w.dst, "create table total ("+keyedColumns+")", "create table last ("+keyedColumns+")")
		w.procedure("b", "tags: [sums]", `delete from {{table "dst.total"}}`,
			`insert into total select count(*), max(v) from {{table "dst.t"}}`)
		w.named("a", "source: dst.total", "target: dst.last")
		results := w.all("ok ok ok")
		w.wantOrder(results, "m b a")
		w.wantCounts(results[1], "read 0 +1 ~0 -0")
		w.wantRows("select * from last", "3|v")
		w.wantOrder(w.all("ok ok", only("+tag:sums")), "m b")

		if sample := w.all("ok ok ok", as(workflow.Preview))[1].Sample; !sample.CannotTell || len(sample.Unpredicted) != 2 {
			w.Fatalf("the preview is %+v, want two steps that it cannot tell", sample)
		}
		w.wantOrder(w.all("ok ok", as(workflow.Check)), "m a")
	})
}

func TestProcedureIsOneTransactionAndIsResumed(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table t ("+keyedColumns+")", "create table other ("+keyedColumns+")")
		w.add(w.dst, "other", "1|v")
		w.procedure("p", "", "insert into t values (1, 'v')", "insert into other values (1, 'v')")
		if result := w.all("failed", runID("night"))[0]; result.Effect != runner.Unchanged || result.Inserted != 0 {
			w.Fatalf("the failure left it %s with %d rows", result.Effect, result.Inserted)
		}
		w.wantTarget()
		w.fill(w.dst, "other")
		w.all("ok", runID("night"))
		w.all("skipped", runID("night"))
		w.wantTarget("1|v")
	})
}

func TestProcedureMovesRowsBetweenConnections(t *testing.T) {
	betweenEachPair(t, func(w *world) {
		w.ddl(w.src, "create table s ("+keyedColumns+")", "create table seen ("+keyedColumns+")")
		w.ddl(w.dst, "create table t ("+keyedColumns+")")
		w.source("1|a", "2|b")
		w.procedure("p", "",
			"source_sql: select id, v from {{table \"src.s\"}}\ninsert into t values (:id, :v)",
			"source_sql: select id + 10 as id, v from t\ninsert into t values (:id, :v)",
			"phase: finish\nconnection: src\nsource_sql: select id, v from {{table \"dst.t\"}} where id > 10\ninsert into seen values (:id, :v)")
		w.wantCounts(w.all("ok")[0], "read 6 +6 ~0 -0")
		w.wantTarget("1|a", "2|b", "11|a", "12|b")
		if got := strings.Join(w.src.Rows(w.T, "select * from seen"), " "); got != "11|a 12|b" {
			w.Fatalf("the source has seen %q", got)
		}
	})
}

func TestProcedureSaysWhatStaysAfterAFailure(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table t ("+keyedColumns+")")
		w.procedure("p", "", "phase: prepare\ninsert into t values (1, 'v')", "insert into t values (2, 'v')", "insert into t values (1, 'v')")
		if result := w.all("failed")[0]; result.Effect != runner.PartlyChanged || result.Inserted != 1 {
			w.Fatalf("the failure left it %s with %d rows", result.Effect, result.Inserted)
		}
		w.wantTarget("1|v")
	})
}

func TestProcedureBetweenMembersJoinsTheirTransaction(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.usual(nil, numbered(1, 2))
		w.ddl(w.src, "create table sc (id <integer>, parent <integer>)")
		w.ddl(w.dst, "create table child (id <integer> not null primary key, parent <integer> references t (id))", "create table log (n <integer>)")
		w.add(w.src, "sc", "7|2")
		w.procedure("count", "", "insert into log select count(*) from t")
		w.named("child", "source: src.sc", "target: dst.child", "depends_on: count")
		w.wantOrder(w.all("ok ok ok"), "m count child")
		w.wantRows("select n from log", "2")
		w.wantRows("select * from child", "7|2")

		w.source("2|v")
		w.all("ok ok ok")
		w.wantRows("select n from log", "1", "2")
	})
}

func TestProcedureMistakes(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table t ("+keyedColumns+")")
		for step, cause := range map[string]string{
			"delete from {{target}}":                "a helper for modules",
			`delete from {{table "src.s"}}`:         "runs on dst, and src.s is behind another URL",
			"connection: src\ndelete from s":        "cannot share the transaction",
			"drop table t":                          "DDL and statistics commit",
			"insert into t values (1, :KM_ERROR)":   "only in a step with phase: failure",
			"phase: finish\nconnection: no\ndelete": `unknown connection "no"`,
		} {
			w.procedure("p", "", step)
			w.stops(cause)
		}
	})
}

func TestProceduresTakeTurnsAtATable(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table landing ("+keyedColumns+")", "create table t ("+keyedColumns+")", "create table last ("+keyedColumns+")",
			"create table status (n <integer>)")
		w.add(w.dst, "landing", "1|a")
		const noting = "update status set n = n + 1"
		w.named("a_read", "source: dst.t", "target: dst.last")
		w.procedure("b_amend", "", "update t set v = upper(v)", noting)
		w.procedure("c_purge", "", "delete from landing", noting)
		w.mapping("source: dst.landing")
		w.procedure("z_empty", "", "delete from t", noting)
		w.all("ok ok ok ok ok")
		w.wantRows("select * from last", "1|A")
		w.wantRows("select * from landing")
	})
}

func TestProcedureDoesNotReadItsOwnWrites(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table t (id <integer>, n <integer>)", "insert into t values (1, 1)")
		for range 14 {
			w.dst.Exec(w.T, "insert into t select * from t")
		}
		w.procedure("p", "", "source_sql: select id, n + 1 as n from t where n < 4\ninsert into t values (:id, :n)")
		w.all("ok")
		w.wantRows("select n, count(*) from t group by n", "1|16384", "2|16384")
	})
}

func TestProcedureRefreshesAViewBetweenItsTablesAndItsReaders(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.usual(nil, numbered(1, 2))
	w.ddl(w.dst, "create materialized view kept as select * from t", "create table last ("+keyedColumns+")")
	w.named("a", "source: dst.kept", "target: dst.last")
	w.procedure("b", "", "phase: finish\nrefresh materialized view kept")
	w.wantOrder(w.all("ok ok ok"), "m b a")
	w.wantRows("select * from last", numbered(1, 2)...)
}

func TestProcedureThatDrainsATableComesLast(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.usual(nil, numbered(1, 2))
		w.ddl(w.dst, "create table fact ("+keyedColumns+")", "create table last ("+keyedColumns+")")
		w.procedure("a_move", "", "insert into fact select * from t", "delete from t")
		w.procedure("b_read", "", "insert into last select * from seen")
		w.procedure("c_view", "", "phase: prepare\ncreate view seen as select * from fact")
		w.wantOrder(w.all("ok ok ok ok"), "m a_move c_view b_read")
		w.wantRows("select * from last", numbered(1, 2)...)
	})
}

func TestUnclearOrderIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.SQLite, dialect.SQLite, false)
	w.usual(nil, numbered(1, 2))
	w.ddl(w.dst, "create table control (n integer)")
	wantWarnings := func(pattern string) {
		t.Helper()
		var warnings []string
		w.all("ok ok ok", func(r *workflow.Request) { r.Warn = func(p km.Problem) { warnings = append(warnings, p.Message) } })
		w.wantMatch(strings.Join(warnings, "\n"), pattern)
	}
	const clearing, marking = "delete from t where id > (select n from control)", "update control set n = (select max(id) from t)"
	w.procedure("clear", "", clearing)
	w.procedure("mark", "", marking)
	wantWarnings("clear deletes rows of dst.t")
	wantWarnings("each need the other's rows")
	w.mapping("depends_on: clear")
	w.procedure("mark", "depends_on: m", marking)
	wantWarnings("^$")
}
