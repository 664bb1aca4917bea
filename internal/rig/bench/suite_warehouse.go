package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"km/km"
)

// logRows makes rows %d to %d of a log with %d keys. Each round of the keys is a day, and every fourth changes only the note.
const logRows = `insert into log select n %% %[3]d, 'city ' || (n %% %[3]d + n / %[3]d * 3 / 4) %% 97, md5(n::text),
  timestamp '2020-01-01' + n / %[3]d * interval '1 day' from generate_series(%[1]d, %[2]d) n`

const logColumns = "id bigint, city varchar(20), note varchar(40), day timestamp(6)"

// way is one way to load the log. inSource and inTarget select the same rows once it has.
type way struct {
	name, file, text   string
	tables             string
	inSource, inTarget string
	// drift changes the source's table before the next night.
	drift string
}

func ways() []way {
	const plainly = "source: src.log\ntarget: dw.t\n"
	return []way{
		{
			name: "effective dates", tables: "create table t (id bigint, city varchar(20), note varchar(40), since timestamp, until timestamp)",
			text: plainly + "ikm: scd2\nkey: id\ncolumns: {note: {scd: overwrite}, since: {scd: start, expr: day}, until: {scd: end}}",
			inSource: `select id, city, day, lead(day) over (partition by id order by day)
				from (select *, lag(city) over (partition by id order by day) as before from log) l where before is distinct from city`,
			inTarget: "select id, city, since, until from t",
		},
		{
			name: "dedupe", tables: "create table t (" + logColumns + ", primary key (id))", text: plainly + "ikm: sync\ndedupe: day desc",
			inSource: "select distinct on (id) * from log order by id, day desc", inTarget: "table t",
		},
		{name: "keyless", tables: "create table t (" + logColumns + ")", text: plainly + "keyless: true", inSource: "table log", inTarget: "table t"},
		{
			name: "query in a join",
			tables: `create table t (id bigint, day timestamp(6), city_key integer, primary key (id, day));
				create table cities as select n as city_key, 'city ' || n as city from generate_series(0, 96) n`,
			text: `sources:
  L: {connection: src, query: 'select id, city, day from {{table "src.log"}}'}
  C: {table: dw.cities, join: left, on: C.city = L.city}
target: dw.t`,
			inSource: "select id, day, substr(city, 6) from log", inTarget: "table t",
		},
		{
			name: "evolve", tables: "create table t (" + logColumns + ", primary key (id, day))", text: plainly + "evolve: true",
			drift: "alter table log alter note type varchar(80), add more integer", inSource: "table log", inTarget: "table t",
		},
		{
			name: "procedure", file: "procedures/load.yaml", tables: "create table t (" + logColumns + ")", text: `connection: dw
steps:
  - {name: Empty, sql: delete from t}
  - {name: Fill, source_sql: 'select * from {{table "src.log"}}', sql: 'insert into t values (:id, :city, :note, :day)'}`,
			inSource: "table log", inTarget: "table t",
		},
	}
}

func warehouseSuite(l *lab) (scenarios []scenario) {
	for _, w := range ways() {
		for _, night := range []string{"first night", "next night"} {
			scenarios = append(scenarios, w.scenario(l, night, l.share(10)), w.scenario(l, night+", tenfold", l.share(1)))
		}
	}
	return scenarios
}

// scenario loads an empty target or, on the next night, 1% more rows.
func (w way) scenario(l *lab, night string, rows int) scenario {
	name, keys := w.name+", "+night, max(rows/4, 1)
	source, target := l.onSourceServer(name).(postgresDatabase), l.onTargetServer(name).(postgresDatabase)
	dir := l.newPath(name)
	setUp := []step{
		func(ctx context.Context) error {
			return source.create(ctx, []string{"create table log (" + logColumns + ")", fmt.Sprintf(logRows, 0, rows-1, keys), "analyze"})
		},
		func(ctx context.Context) error { return target.create(ctx, []string{w.tables}) },
		func(context.Context) error {
			return writeFiles(dir, map[string]string{km.ProjectFile: projectFile(source.url(), target.url()), cmp.Or(w.file, "mappings/load.yaml"): w.text})
		},
	}
	if strings.HasPrefix(night, "next") {
		setUp = append(setUp,
			func(ctx context.Context) error { return l.runKM(ctx, dir, "run") },
			func(ctx context.Context) error { return target.exec(ctx, "vacuum analyze") },
			func(ctx context.Context) error {
				return source.exec(ctx, w.drift, fmt.Sprintf(logRows, rows, rows+rows/100, keys))
			})
	}
	return scenario{
		name: name, size: count(rows, "row"), contenders: []contender{{name: "km", command: l.kmCommand(dir, "run")}}, restoreLine: target.restoreLine(),
		setUp:    func(ctx context.Context) error { return inOrder(ctx, append(setUp, target.save)...) },
		restore:  func(ctx context.Context) error { return inOrder(ctx, target.restore, source.warm, target.warm) },
		verify:   func(ctx context.Context) error { return w.verify(ctx, source, target) },
		tearDown: func(ctx context.Context) error { return inOrder(ctx, source.drop, target.drop) },
	}
}

func (w way) verify(ctx context.Context, source, target postgresDatabase) error {
	const sum = "select coalesce(sum(hashtext(r::text)), 0) from (%s) r"
	want, err := source.number(ctx, fmt.Sprintf(sum, w.inSource))
	if err != nil {
		return err
	}
	got, err := target.number(ctx, fmt.Sprintf(sum, w.inTarget))
	if err == nil && got != want {
		return fmt.Errorf("%w: the target's checksum is %d, and the source gives %d", errWrongResult, got, want)
	}
	return err
}
