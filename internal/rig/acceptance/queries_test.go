package acceptance

import (
	"testing"

	"km/internal/app/workflow"
	"km/km/dialect"
)

func TestQueryFollowsTheContext(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.usual(nil, rows("1|real"))
	w.src.Exec(t, "create schema dev", `create table dev."S" as select 2 as id, 'dev'::varchar(20) as v`)
	w.write("km.yaml", "connections:\n  src: {url: '"+w.src.URL+"', schema: dev}\n  dst: {url: '"+w.dst.URL+"'}\n")
	w.write("mappings/m.sql", "\ufeff-- as an editor saves it\r\nselect * from {{table \"src.s\"}};\r\n")
	w.mapping("source: {connection: src, query_file: m.sql}", `filter: id in (select id from {{table "src.s"}})`, "scope: all")
	w.ok()
	w.wantTarget("2|dev")
}

func TestQueryGivesANewTargetItsTypes(t *testing.T) {
	betweenEachPair(t, func(w *world) {
		w.ddl(w.src, "create table s ("+keyedColumns+")")
		w.source("1|a")
		w.settings("variables: {LEAST: 0}")
		w.mapping(`source: {connection: src, query: 'select * from {{table "src.s"}} where id > :LEAST'}`, "create: true", "key: id")
		w.reverse("src")
		if got := w.plans()[0].Target.Column("v").Type.Kind; got != dialect.Text {
			w.Fatalf("column v is of kind %d", got)
		}
		w.ok()
		w.wantTarget("1|a")
	})
}

func TestQueryJoinsATableOfAnotherServer(t *testing.T) {
	betweenEachPair(t, func(w *world) {
		w.usual(nil, rows("1|a", "2|b"))
		w.ddl(w.dst, "create table names (code <varchar(20)>, name <varchar(20)>)")
		w.add(w.dst, "names", "a|Ann")
		w.mapping(`sources: {Q: {connection: src, query: 'select id, v from {{table "src.s"}}'}, N: {table: dst.names, join: left, on: N.code = Q.v}}`,
			"columns: {v: N.name}")
		w.ok()
		w.wantTarget("1|Ann", "2|NULL")

		w.mapping(`columns: {v: '(select name from {{table "dst.names"}} N where N.code = s.v)'}`)
		w.wantCounts(w.ok(), "read 2 +0 ~0 -0")
	})
}

func TestMisfitInACopyRejectsTheRowsThatItFeeds(t *testing.T) {
	t.Parallel()
	for _, to := range []dialect.Dialect{dialect.Postgres, dialect.SQLite} {
		w := newWorld(t, dialect.SQLite, to, false)
		w.tables("id integer, kind integer, n integer", "id <bigint> primary key, n <bigint>")
		w.ddl(w.dst, "create table kinds (kind <bigint>, factor <bigint>)")
		w.add(w.dst, "kinds", "1|10")
		w.target("2|5")
		w.source("1|1|3", "2|1|many")
		join := func(kind string) string {
			return "sources: {S: src.s, K: {table: dst.kinds, join: " + kind + ", on: K.kind = S.kind}}"
		}
		w.mapping(join("inner"), "columns: {n: S.n * K.factor}")
		w.rejects(1)
		w.wantTarget("1|30", "2|5")
		w.wantRows("select id, km_value from e$_t", "2|n: many")

		w.mapping(join("inner"), "columns: {id: S.kind, n: sum(S.n)}", "group_by: S.kind", "ikm: incremental-update")
		w.rejects(1)
		w.wantTarget("1|30", "2|5")

		w.source("1|1|3", "2|none|4")
		w.mapping(join("inner"), "columns: {n: S.n * K.factor}")
		w.stops("cannot tell which rows it would have fed")
		w.mapping(join("left"), "columns: {n: S.n * K.factor}")
		w.rejects(1)
	}
}

func TestDedupeLoadsTheFirstOfEachKey(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns+", n <integer>", keyedColumns)
		w.source("1|old|1", "1|new|2", "1|undated|NULL", "2|b|1", "2|a|1", "3|c|NULL")
		w.mapping("dedupe: n desc")
		w.ok()
		w.wantTarget("1|new", "2|a", "3|c")

		w.mapping("dedupe: n nulls first, upper(v) desc", "watermark: n")
		w.ok()
		w.add(w.src, "s", "2|later|9", "NULL|x|9", "NULL|y|9")
		w.rejects(2)
		w.wantTarget("1|undated", "2|b", "3|c")
	})
}

func TestExpressionOnTheTargetReadsAnySourceColumn(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns+", author <varchar(9)>", keyedColumns+", note <varchar(40)>")
		w.mapping("columns: {note: {expr: \"S.author || ' wrote ' || v\", execute_on: target}}")
		w.source("1|a|Ann", "2|b|Bob")
		w.ok()
		w.source("1|a|Cy", "2|B|Di", "3|c|Ed")
		w.all("ok", as(workflow.Preview))
		w.wantCounts(w.ok(), "read 3 +1 ~1 -0")
		w.wantTarget("1|a|Ann wrote a", "2|B|Di wrote B", "3|c|Ed wrote c")
	})
}

func TestQueryThatOutgrowsItsModelIsStopped(t *testing.T) {
	t.Parallel()
	for _, d := range []dialect.Dialect{dialect.Postgres, dialect.SQLite} { // the stand-in describes a query's numbers with no precision
		w := newWorld(t, d, d, false)
		w.tables("id <integer>, n <numeric(5,1)>", "id <integer> not null primary key, n <numeric(5,1)>")
		w.mapping("source: {connection: src, query: 'select id, n from s'}", "evolve: true")
		w.reverse("src")
		w.ddl(w.src, "drop table s", "create table s (id <integer>, n <numeric(9,3)>)")
		w.source("1|1.234")
		w.stops("column n of the query is .* by now")
		w.reverse("src")
		w.ok()
		w.wantTarget("1|1.234")
	}
}

func TestPastedVariableGivesItsExpressionItsType(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.src.Exec(t, "create table s as select 2 as id, 1.25 as n, date '2020-01-01' as day")
	w.settings("variables:\n  F: {default: 0, connection: src, refresh: 'select max(n) from {{table \"src.s\"}}'}\n" +
		"  L: {connection: src, refresh: select max(day) from s}")
	w.mapping(`source: {connection: src, query: "select id, id * #F as x from s where day <= '#L'"}`, "create: true", "key: id")
	w.ok()
	w.wantRows("select x * 100 = 250 from t", "1")
}
