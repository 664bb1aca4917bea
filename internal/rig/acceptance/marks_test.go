package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"km/internal/app/workflow"
	"km/internal/rig/testdb"
	"km/km/dialect"
	"km/runner"
	"km/runner/driver"
)

func inFull(r *workflow.Request) { r.Full = true }

// withMarks runs a case on two PostgreSQL databases and on one, behind a first load of rows 1 to 20.
func withMarks(t *testing.T, run func(*world)) {
	t.Helper()
	t.Parallel()
	for name, oneServer := range map[string]bool{"apart": false, "alone": true} {
		t.Run(name, func(t *testing.T) { run(marked(newWorld(t, dialect.Postgres, dialect.Postgres, oneServer))) })
	}
}

func marked(w *world) *world {
	w.Helper()
	w.tables(keyedColumns, keyedColumns)
	w.source(numbered(1, 20)...)
	w.goes(runner.InFull, "no marks")
	return w
}

func (w *world) wantWay(r *runner.Result, way runner.Way, why string) *runner.Result {
	w.Helper()
	if r.Reading == nil || r.Reading.Way != way {
		w.Fatalf("the run read %+v, want %s", r.Reading, way)
	}
	w.wantMatch(r.Reading.Why, why)
	return r
}

// goes expects a clean run that goes some way for some reason.
func (w *world) goes(way runner.Way, why string, options ...option) *runner.Result {
	w.Helper()
	return w.wantWay(w.all("ok", options...)[0], way, why)
}

func (w *world) wantInStep() { w.Helper(); w.wantTarget(w.src.Rows(w.T, "select * from s")...) }

// inTransaction leaves a transaction open, until the test ends it.
func (w *world) inTransaction(db *testdb.Database, statements ...string) driver.Conn {
	w.Helper()
	conn := db.Connect(w.T)
	err := conn.Begin(w.Context(), driver.Durable)
	for _, sql := range statements {
		if err == nil {
			_, err = conn.Exec(w.Context(), driver.Statement{SQL: sql})
		}
	}
	if err != nil {
		w.Fatal(err)
	}
	return conn
}

func (w *world) commit(conn driver.Conn) {
	w.Helper()
	if err := conn.Commit(w.Context()); err != nil {
		w.Fatal(err)
	}
}

func rowsOfStep(r *runner.Result, name string) (rows int64, ran bool) {
	for _, step := range r.Steps {
		if step.Name == name {
			rows, ran = rows+step.Rows, true
		}
	}
	return rows, ran
}

// ownServer has no other test's transactions to hold its marks back.
func ownServer(t *testing.T) (*testdb.Postgres, *world) {
	t.Helper()
	server := testdb.NewCluster(t)
	if err := server.Exec("postgres", "create database erp"); err != nil {
		t.Fatal(err)
	}
	return server, marked(worldOn(t, testdb.At(server.URL("erp")), testdb.At(server.URL("postgres"))))
}

func TestMarksReadOnlyWhatWasWritten(t *testing.T) {
	t.Parallel()
	server, w := ownServer(t)
	wantLoaded := func(r *runner.Result, step string, want int64) {
		t.Helper()
		if got, _ := rowsOfStep(r, step); got != want {
			t.Fatalf("%s had %d rows, want %d", step, got, want)
		}
	}
	if _, ran := rowsOfStep(w.goes(runner.ByMarks, "^0 of the source's rows and 0 "), "Create work table"); ran {
		t.Fatal("a quiet night made a work table")
	}
	w.src.Exec(t, "update s set v = 'new' where id = 2", "insert into s values (21, 'v')", "delete from s where id = 3")
	result := w.goes(runner.ByMarks, "^2 of the source's rows and 0 ")
	w.wantCounts(result, "read 20 +1 ~1 -1")
	wantLoaded(result, "Load changed rows", 2)
	w.goes(runner.ByMarks, "^0 of the source's rows and 0 ")

	w.dst.Exec(t, "update t set v = 'edited' where id = 4", "delete from t where id = 5")
	result = w.goes(runner.ByMarks, "^0 of the source's rows and 1 ")
	wantLoaded(result, "Load missed rows", 2)
	w.wantInStep()

	w.src.Exec(t, "checkpoint")
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	w.goes(runner.InFull, "restarted")
	w.goes(runner.ByMarks, "^0 ")
}

func TestMarksFindADeleteOnEachSide(t *testing.T) {
	withMarks(t, func(w *world) {
		w.src.Exec(w.T, "delete from s where id = 1")
		w.dst.Exec(w.T, "delete from t where id = 2")
		w.wantCounts(w.goes(runner.ByMarks, ""), "read 19 +1 ~0 -1")
		w.wantInStep()
	})
}

func TestMarksFindTransactionsThatWereOpen(t *testing.T) {
	withMarks(t, func(w *world) {
		source := w.inTransaction(w.src, "savepoint a", "update s set v = 'late' where id = 1", "release a", "delete from s where id = 2")
		target := w.inTransaction(w.dst, "savepoint a", "update t set v = 'late' where id = 3")
		w.src.Exec(w.T, "insert into s values (21, 'v')")
		w.wantCounts(w.goes(runner.ByMarks, ""), "read 21 +1 ~0 -0")
		w.commit(source)
		w.commit(target)
		w.wantCounts(w.goes(runner.ByMarks, ""), "read 20 +0 ~2 -1")
		w.wantInStep()
	})
}

func TestMarksTryRejectedRowsAgain(t *testing.T) {
	withMarks(t, func(w *world) {
		w.dst.Exec(w.T, "create table p (v varchar(20) primary key)", "insert into p values ('v')",
			"alter table t add foreign key (v) references p")
		w.src.Exec(w.T, "update s set v = 'orphan' where id = 1", "insert into s values (21, 'orphan')")
		w.rejects(2)
		w.wantWay(w.rejects(2), runner.ByMarks, "")
		w.dst.Exec(w.T, "insert into p values ('orphan')")
		w.wantCounts(w.goes(runner.ByMarks, ""), "read 21 +1 ~1 -0")
		w.wantInStep()
		w.wantRows("select id from e$_t")
	})
}

func TestMarksDistrustWhatElseTheRunWrote(t *testing.T) {
	t.Parallel()
	_, w := ownServer(t)
	w.dst.Exec(t, `create function spoil() returns trigger language plpgsql as
		$$ begin update t set v = 'spoilt' where id = 1; return null; end $$`,
		"create trigger spoil after insert on t execute function spoil()")
	w.goes(runner.InFull, "altered")
	w.src.Exec(t, "insert into s values (21, 'v')")
	w.goes(runner.ByMarks, "")
	w.wantRows("select v from t where id = 1", "spoilt")
	w.dst.Exec(t, "create or replace function spoil() returns trigger language plpgsql as $$ begin return null; end $$")
	w.wantCounts(w.goes(runner.ByMarks, ""), "read 21 +0 ~1 -0")
	w.wantInStep()
}

func TestMarksEndWithAChangeThatNoRowShows(t *testing.T) {
	t.Parallel()
	const partitioned = `create table s (id integer primary key, v text) partition by range (id);
		create table s1 partition of s for values from (0) to (10); create table s2 (like s including all); insert into s2 values (11, 'old')`
	for name, c := range map[string]struct{ create, change string }{
		"label":           {"create type e as enum ('v'); create table s (id integer primary key, v e)", "alter type e rename value 'v' to 'w'"},
		"label in domain": {"create type e as enum ('v'); create domain d as e; create table s (id integer primary key, v d)", "alter type e rename value 'v' to 'w'"},
		"column":          {"create table s (id integer primary key, v text)", "alter table s drop v; alter table s add v text default 'w'"},
		"swapped table": {"create table s (id integer primary key, v text); create table n (like s including all); insert into n values (1, 'w')",
			"drop table s; alter table n rename to s"},
		"partition": {partitioned, "alter table s attach partition s2 for values from (10) to (20)"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
			w.src.Exec(t, append(strings.Split(c.create, ";"), "insert into s values (1, 'v')")...)
			w.dst.Exec(t, "create table t (id integer primary key, v text)")
			w.mapping()
			w.all("ok")
			w.goes(runner.ByMarks, "")
			w.src.Exec(t, strings.Split(c.change, ";")...)
			w.goes(runner.InFull, "replaced or altered")
			w.wantInStep()
		})
	}
}

func TestMarksEndWithAnotherRequest(t *testing.T) {
	withMarks(t, func(w *world) {
		w.goes(runner.InFull, "--full", inFull)

		w.settings("variables: {TOP: 20}")
		w.mapping("filter: id <= :TOP", "scope: all", "max_deletes: 100%")
		w.goes(runner.InFull, "plan or a variable")
		w.goes(runner.ByMarks, "")
		w.vars = map[string]string{"TOP": "2"}
		w.goes(runner.InFull, "plan or a variable")
		w.wantTarget("1|v", "2|v")

		weekAgo := time.Now().AddDate(0, 0, -8).UTC().Format(time.RFC3339)
		w.dst.Exec(w.T, fmt.Sprintf(`update km_runs set detail = regexp_replace(detail, '"compared":"[^"]*"', '"compared":"%s"')`, weekAgo))
		w.goes(runner.InFull, "seven days")
		w.dst.Exec(w.T, `update km_runs set detail = regexp_replace(detail, '"transaction":\d+', '"transaction":-1000000000')`)
		w.goes(runner.InFull, "too many transactions")
	})
}

func TestMarksAreOnlyForRowsThatStandAlone(t *testing.T) {
	t.Parallel()
	w := marked(newWorld(t, dialect.Postgres, dialect.Postgres, false))
	w.src.Exec(t, "create view sv as select * from s", "create table loose as select * from s",
		"create function shout(text) returns text immutable language sql as 'select $1'")
	for setting, why := range map[string]string{
		"source: src.sv":    "one row of one table",
		"source: src.loose": "no constraint",
		"distinct: true":    "one row of one table",
		"source: {connection: src, query: 'select id, v from s'}": "one row of one table",
		"columns: {v: shout(v)}":                                  "shout may",
		"columns: {v: lag(v) over (order by id)}":                 "lag may",
		"columns: {v: (select max(v) from s)}":                    "select may",
		"columns: {v: \"left(v || current_user, 9)\"}":            "current_user may",
		"filter: \"date '2000-01-01' < 'today'\"\nscope: all":     "today' may",
		"scope: id in (select id from t)":                         "select may",
	} {
		w.mapping(strings.Split(setting+"\nkey: id\nmax_updates: 100%", "\n")...)
		w.all("ok")
		w.goes(runner.InFull, why)
	}
	w.mapping("columns: {v: \"case when id > 2 then upper(coalesce(v, '')) else cast(id as text) end\"}")
	w.all("ok")
	w.goes(runner.ByMarks, "")
	w.src.Exec(t, "create function upper(varchar) returns text language sql as 'select current_user::text'")
	w.goes(runner.InFull, "own functions")

	w.mapping()
	w.src.Exec(t, "alter table s enable row level security")
	w.goes(runner.InFull, "row security")
}

func TestMarksDistrustWhatATriggerWritesAtTheCommit(t *testing.T) {
	t.Parallel()
	_, w := ownServer(t)
	w.dst.Exec(t, "create function spoil() returns trigger language plpgsql as $$ begin update t set v = 'x' where id = 1; return null; end $$",
		"create constraint trigger spoil after insert on t deferrable initially deferred for each row execute function spoil()")
	w.all("ok")
	w.add(w.src, "s", "21|v")
	w.goes(runner.ByMarks, "")
	w.wantCounts(w.goes(runner.ByMarks, ""), "read 21 +0 ~1 -0")
	w.wantInStep()
}
