package golden

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"

	"km/km"
	"km/km/plan"
	"km/render"
)

// rareStatements is a project whose plans have what the cases lack.
var rareStatements = map[string]string{
	"km.yaml": `
connections:
  erp: {url: "postgres://erp"}
  dw: {url: "postgres://dw", on_connect: set search_path = dw}
  kept: {url: "oracle://kept/K", schema: K, work_tables: kept}
  ora: {url: "oracle://ora/O", schema: O}
variables:
  LAST: {connection: dw, refresh: select max(id) from n}
sequences:
  CELL: {type: table, connection: dw, table: counters, column: last}
  NATIVE: {type: native, connection: dw, name: ids}`,
	"models/erp/t.yaml":  "columns: {id: integer, region: text}",
	"models/dw/t.yaml":   "columns: {id: integer, region: text}\nprimary_key: [id]",
	"models/dw/n.yaml":   "columns: {id: integer, a: bigint, b: bigint}\nprimary_key: [id]",
	"models/dw/m.yaml":   "columns: {id: integer, region: text, gone: integer}\nprimary_key: [id]",
	"models/kept/T.yaml": "columns: {ID: NUMBER, REGION: VARCHAR2(9)}\nprimary_key: [ID]",
	"mappings/eu.yaml":   "{source: erp.t, target: dw.t, ikm: sync, filter: region = 'EU', scope: region = 'EU'}",
	"mappings/us.yaml":   "{source: erp.t, target: dw.t, ikm: sync, filter: region = 'US', scope: region = 'US'}",
	"mappings/n.yaml":    "{source: erp.t, target: dw.n, filter: 'id > :LAST', columns: {a: ':CELL_NEXTVAL', b: '#NATIVE_NEXTVAL'}}",
	"mappings/m.yaml":    "{source: erp.t, target: dw.m, ikm: marking, scope: region = 'EU'}",
	"mappings/kept.yaml": "{source: erp.t, target: kept.T}",
	"models/ora/T.yaml":  "columns: {ID: NUMBER, REGION: VARCHAR2(9)}",
	"mappings/ora.yaml":  "{source: erp.t, target: ora.T, ikm: exchanging, scope: REGION = 'EU'}",
	"models/erp/k.yaml":  "columns: {id: integer, at: timestamp}\nprimary_key: [id]",
	"models/dw/k.yaml":   "columns: {id: integer, at: timestamp}\nprimary_key: [id]",
	"models/dw/w.yaml":   "columns: {id: integer, at: timestamp}\nprimary_key: [id]",
	"models/dw/log.yaml": "columns: {id: integer, at: timestamp}",
	"mappings/k.yaml":    "{source: erp.k, target: dw.k, ikm: sync}",
	"mappings/w.yaml":    "{source: erp.k, target: dw.w, watermark: at}",
	"mappings/log.yaml":  "{source: erp.k, target: dw.log, ikm: append, watermark: at}",
	"modules/exchanging.yaml": `
extends: append
steps:
  - {name: Exchange, phase: apply, commits: true, sql: "alter table {{target}} exchange partition EU with table {{flow}}"}
  - {name: Purge, phase: apply, sql: "delete from {{target}} where ID < 0"}`,
	"modules/marking.yaml": `
extends: incremental-update
steps:
  - {name: Mark, phase: apply, counter: delete, sql: "update {{target}} set gone = 1 where id < 0"}`,
}

func plansOf(t *testing.T, project *km.Project, err error) []*plan.Plan {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	mappings, err := project.Mappings()
	if err != nil {
		t.Fatal(err)
	}
	plans, err := render.New(project, render.Options{}).Plans(mappings...)
	if err != nil {
		t.Fatal(err)
	}
	return plans
}

var statementType = reflect.TypeFor[plan.Statement]()

// eachStatement visits the statements below a value, with the field that holds each.
// What an interface holds can only be changed in a copy, which publish puts back.
func eachStatement(v reflect.Value, field string, publish func(), visit func(sql *string, field string, publish func())) {
	switch {
	case v.Type() == statementType:
		visit(&v.Addr().Interface().(*plan.Statement).SQL, field, publish)
	case v.Kind() == reflect.Pointer && !v.IsNil():
		eachStatement(v.Elem(), field, publish, visit)
	case v.Kind() == reflect.Interface && !v.IsNil():
		copied := reflect.New(v.Elem().Type()).Elem()
		copied.Set(v.Elem())
		eachStatement(copied, field, func() { v.Set(copied); publish() }, visit)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			eachStatement(v.Index(i), field, publish, visit)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			eachStatement(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name, publish, visit)
		}
	}
}

// statementFields adds the fields below a type that can hold a statement.
func statementFields(t reflect.Type, field string, found map[string]bool) {
	switch {
	case t == statementType:
		found[field] = true
	case t == reflect.TypeFor[plan.Preview](): // no run sends these
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		statementFields(t.Elem(), field, found)
	case t.Kind() == reflect.Struct && t.PkgPath() == statementType.PkgPath():
		for f := range t.Fields() {
			statementFields(f.Type, t.Name()+"."+f.Name, found)
		}
	}
}

func TestEveryStatementIsUnderAMark(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range rareStatements {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	project, err := km.LoadFS(files, t.TempDir(), km.Options{})
	plans := plansOf(t, project, err)
	for _, name := range []string{"modules", "oracle", "../../examples/star-schema"} {
		project, err := km.Load("../../testdata/cases/"+name, km.Options{})
		plans = append(plans, plansOf(t, project, err)...)
	}
	untried := map[string]bool{}
	for _, holder := range []any{
		plan.Plan{}, plan.Execute{}, plan.Query{}, plan.Count{}, plan.Set{}, plan.Refresh{}, plan.KeepErrors{},
		plan.Transfer{}, plan.Compare{}, plan.Stage{}, plan.CompareKeys{}, plan.ReadMarks{}, plan.ReadWatermark{},
	} {
		statementFields(reflect.TypeOf(holder), "", untried)
	}
	for _, p := range plans {
		before := shortText(p)
		try := func(sql *string, field string, publish func()) {
			if *sql == "" {
				return
			}
			was := *sql
			*sql += " x"
			if publish(); shortText(p) == before {
				t.Errorf("%s: the file does not change with %s: %s", p.Name, field, was)
			}
			*sql = was
			publish()
			delete(untried, field)
		}
		eachStatement(reflect.ValueOf(p), "", func() {}, try)
		for _, sql := range plainSQL(p) {
			try(sql, "SQL that is no Statement", func() {})
		}
	}
	if len(untried) > 0 {
		t.Errorf("no plan has a statement in %v", slices.Sorted(maps.Keys(untried)))
	}
}

func plainSQL(p *plan.Plan) (sql []*string) {
	lists := [][]string{p.OwnConnection().OnConnect}
	if p.Kept != nil {
		sql = append(sql, &p.Kept.Routine)
		for _, table := range p.Kept.Tables {
			lists = append(lists, table.DDL)
		}
	}
	for _, list := range lists {
		for i := range list {
			sql = append(sql, &list[i])
		}
	}
	return sql
}

func TestLineEndsChangeNoMark(t *testing.T) {
	markFor := func(sql string) markLine {
		return markOf(part{step: &plan.Step{Action: plan.Execute{Statement: plan.Statement{SQL: sql}}}})
	}
	if unix := markFor("begin\nend;"); unix != markFor("begin\r\nend;") || unix == markFor("begin end;") {
		t.Error("a mark has to follow the text, whatever its line ends")
	}
}
