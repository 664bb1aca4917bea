package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"km/internal/app/workflow"
	"km/km/dialect"
)

// withProcedures has 30 rows on both sides, and procedures that hide their DDL.
func withProcedures(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.usual(numbered(1, 30), numbered(1, 30))
	w.ddl(w.dst, "create table log (n integer)", "create procedure note() language sql as 'insert into log values (1)'",
		"create procedure tidy(name text) language plpgsql as $$ begin execute 'drop table if exists ' || name || '_old'; end $$",
		"create procedure publish() language plpgsql as $$ begin alter table t rename to t_old; alter table t_new rename to t; end $$")
	return w
}

const fillingACopy = `kind: ikm
steps:
  - {name: Drop the last copy, sql: drop table if exists t_new}
  - {name: Build a copy, sql: 'create table t_new as select id, v from {{source}}'}
`

func TestProcedureIsTakenAtItsWord(t *testing.T) {
	w := partitioned(t)
	w.ddl(w.dst, "create procedure truncate_table(name text) language plpgsql as $$ begin execute 'truncate ' || name; end $$",
		"create procedure swap_tables(a text, b text) language sql as ''")
	w.own(appending+committing("Empty", "call truncate_table('t')"), lowScope, "max_deletes: 100%")
	w.refused("50 rows outside the mapping's scope")
	for _, call := range []string{"truncate_table('t')", "swap_tables('t', 't_new')"} {
		w.own(appending+fmt.Sprintf("  - {name: Hidden, phase: prepare, sql: %q}", "call "+call), lowScope)
		w.stops("seems to remove or replace the target's rows")
	}
	w.own(appending+committing("Empty", "call truncate_table('t_low')"), lowScope)
	w.wantCounts(w.all("ok")[0], "read 100 +100 ~0 -100")
}

func TestUnforeseeableLossIsReportedAndTheRefillStays(t *testing.T) {
	w := partitioned(t)
	w.ddl(w.dst, "create procedure make_room() language sql as 'delete from t_low'")
	w.source(numbered(1, 10)...)
	w.own(appending+"  - {name: Empty, before: Insert new rows, commits: true, sql: call make_room(), touches: scope}", lowScope)
	w.refused("lose 90 of 100 rows")
	w.own(appending+committing("Empty", "call make_room()"), lowScope)
	w.fails("has lost 90 of 100 rows")
	w.wantRows("select count(*) from t_low", "10")
}

func TestComputedRemovalIsNotForPrepare(t *testing.T) {
	w := withProcedures(t)
	for _, text := range []string{"'truncate table ' || 't'", "format('truncate %I', 't')", "'delete from ' || 't'"} {
		w.own(appending + fmt.Sprintf("  - {name: Hidden, sql: %q}", "do $$ begin execute "+text+"; end $$"))
		w.stops("seems to remove or replace the target's rows")
	}
	w.own(appending+`  - {name: Harmless, touches: nothing, sql: "do $$ begin raise notice 'truncate t'; end $$"}`, "options: {TRUNCATE: true}")
	w.all("ok")
}

func TestBlockIsHeldToTheScopeWhateverItSays(t *testing.T) {
	w := partitioned(t)
	w.own(appending+`  - {name: Empty, before: Insert new rows, commits: true, touches: scope,
     sql: "do $$ begin execute format('truncate %I', 't_high'); end $$"}`, lowScope)
	w.fails("removed 50 rows outside the mapping's scope")
}

func TestProcedureInCleanupSparesTheOldRows(t *testing.T) {
	w := withProcedures(t)
	const steps = `  - {name: Away, phase: apply, commits: true, sql: alter table t rename to t_old}
  - {name: Between, phase: apply, sql: call note()}
  - {name: Back, phase: apply, commits: true, sql: alter table t_new rename to t}
  - {name: Tidy, phase: cleanup, sql: call tidy('t')}`
	w.own(fillingACopy + steps)
	w.wantCounts(w.all("ok")[0], "read 30 +30 ~0 -30")
	w.wantNoTable("t_old")

	w.reverse("src", "dst")
	w.own(fillingACopy + strings.Replace(steps, "call note()", "call missing()", 1))
	w.wantWarning(w.fails(`only in t_old \(30 rows\)`), `"Tidy" was left out`)
	for _, action := range []workflow.Action{workflow.Load, workflow.Preview} {
		w.dst.Exec(w.T, "create table if not exists t (like t_old including all)")
		w.wantMatch(w.all("refused", as(action))[0].Error, "t_old may hold the only copy")
	}
	w.wantRows("select count(*) from t_old", "30")
}

func TestSwapByAProcedureSparesWhatCleanupWouldDrop(t *testing.T) {
	w := withProcedures(t)
	w.own(fillingACopy + `  - {name: Publish, phase: apply, commits: true, sql: call publish()}
  - {name: Drop, phase: cleanup, sql: drop table if exists t_old}`)
	w.all("ok")
	w.wantNoTable("t_old")
	w.source(numbered(1, 2)...)
	w.fails(`(?s)has lost 28 of 30 rows.*only in t_old \(30 rows\)`)
	w.wantRows("select count(*) from t_old", "30")
}

func TestCallBesideAReloadIsNoSecondOne(t *testing.T) {
	w := withProcedures(t)
	w.own(appending+committing("Begin", "call note()")+"  - {name: End, phase: apply, commits: true, sql: call note()}",
		"options: {TRUNCATE: true}")
	w.wantCounts(w.all("ok")[0], "read 30 +30 ~0 -30")
	w.wantRows("select count(*) from log", "2")
}

func TestRefillByABlockIsCounted(t *testing.T) {
	w := withProcedures(t)
	w.own(appending+`  - {replace: Insert new rows, sql: 'do $$ begin insert into t select id, v from {{flow}}; end $$'}
  - {name: Log, phase: finish, if_rows: insert, sql: call note()}`, "options: {TRUNCATE: true}")
	w.wantCounts(w.all("ok")[0], "read 30 +30 ~0 -30")
	w.wantRows("select count(*) from log", "1")
}

func TestTruncateInABlockIsAReload(t *testing.T) {
	w := withProcedures(t)
	w.own(appending + committing("Empty", "do $$ begin truncate t; end $$"))
	w.wantCounts(w.all("ok")[0], "read 30 +30 ~0 -30")
}
