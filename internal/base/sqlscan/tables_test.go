package sqlscan

import (
	"fmt"
	"testing"

	"km/km/dialect"
	"km/km/schema"
)

func TestReads(t *testing.T) {
	for sql, want := range map[string]string{
		`select a, b from x, S."Y" y left join z using (id, k), w where f(a, b) order by a, b`: "[x s.Y z w]",
		`select extract(year from at), a is distinct from b, 'from q' from only x -- from r`:   "[x]",
		`coalesce((select sk from dim d where d.id = id), (table one), -1)`:                    "[dim one]",
		`select * from (a join (b cross join c) on true), lateral (select 1 from d) e, f`:      "[a b c d f]",
		`with w as (select * from a) select * from w union select 1, n from b group by 1, n`:   "[a b]",
		`with w as (select * from w), v as materialized (table w) select * from v, f(1)`:       "[w]",
		`with recursive w (n) as (select 1 from a union select n from w) select * from w`:      "[a]",
		`select * from a join b on case when b.start then true end, (values (1), (x)) v, c`:    "[a b c]",
	} {
		if got := fmt.Sprint(Reads(dialect.Postgres, sql)); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestOnly(t *testing.T) {
	for sql, want := range map[string]string{
		"/* t */ delete from t where id in (select id from u, t)": "/* t */ delete from only t where id in (select id from u, only t)",
		"update t as t set a = 1, t = 2 from only t":              "update only t as t set a = 1, t = 2 from only t",
		"insert into t select t from s.t join t on true":          "insert into t select t from s.t join only t on true",
		"merge into t using u on true when matched then delete":   "merge into only t using u on true when matched then delete",
		"truncate table t":       "truncate table only t",
		"create table t (a int)": "create table t (a int)",
	} {
		tokens, _ := Scan(dialect.Postgres, sql)
		if got := Join(Only(tokens, schema.Name{Table: "t"})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSubstitute(t *testing.T) {
	for sql, want := range map[string]string{
		"select t.a from t left join s.t x on true":     "select t.a from (q) t left join (q) x on true",
		"select (select a from t where b), t from u":    "select (select a from (q) t where b), t from u",
		"insert into t select * from u, t as y, only t": "insert into t select * from u, (q) as y, only t",
		"delete from t": "delete from t",
	} {
		tokens, _ := Scan(dialect.Postgres, sql)
		if got := Join(Substitute(dialect.Postgres, tokens, schema.Name{Table: "t"}, "q")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
