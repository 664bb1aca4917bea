package standin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"km/internal/standin/h2"
	"km/km/dialect"
	"km/km/schema"
)

// definition is one DDL statement being carried out.
type definition struct {
	*translator
	name schema.Name
}

// define runs DDL, which commits before and after.
func (s *session) define(ctx context.Context, p phrase) error {
	if err := s.endTransaction("COMMIT"); err != nil {
		return err
	}
	if p.has("if exists", "if not exists") && s.db.options.Release < 23 {
		return ora(933, "SQL command not properly ended: IF EXISTS came with 23ai")
	}
	defer s.waitForLocks(s.ddlLockWait())()
	defer s.db.locked(func() { s.db.generation++ })
	d := definition{translator: s.translator(ctx, scope{stored: true})}
	defer d.release()

	head := p.find("table", "index", "view", "sequence", "synonym", "user", "link", "trigger")
	var rest phrase
	d.name, rest = p.from(head + 1).without("if not exists").without("if exists").name(s.schema)
	if isReserved(p.at(head+1)) && !p.starts("grant") {
		return ora(903, "invalid table name: %s is reserved", p.at(head+1).Text)
	}
	err := d.dispatch(p[:head], p.at(head).word(), rest)
	if refusal, ok := errors.AsType[*oraError](err); ok && slices.Contains([]int{942, 955, 1418, 2289}, refusal.code) && p.has("if exists", "if not exists") {
		err = nil
	}
	s.writing = true
	return errors.Join(err, s.endTransaction("COMMIT"))
}

// dispatch takes the words before the kind of object, that kind, and what follows the name.
func (d *definition) dispatch(head phrase, kind string, rest phrase) error {
	name := qualify(d.name)
	switch verb := head.at(0).word(); verb + " " + kind {
	case "create table":
		if len(head) == 1 {
			return d.createTable(rest)
		}
	case "alter table":
		return d.alterTable(rest)
	case "drop table":
		if rest = rest.without("purge"); len(rest.without("cascade constraints")) > 0 {
			return ora(933, "SQL command not properly ended")
		}
		return d.run("drop table " + name + " " + rest.without("constraints").String())
	case "truncate table":
		return d.run("truncate table " + name + " " + rest.without("drop storage").without("reuse storage").String())
	case "create index":
		return d.createIndex(head.has("unique"), rest)
	case "create view":
		return d.createView(head, rest)
	case "drop view", "drop index", "drop sequence":
		return d.run("drop " + kind + " " + name + " " + rest.String())
	case "create sequence", "alter sequence":
		return d.run(verb + " sequence " + name + " " + rest.without("noorder").without("order").String())
	case "create synonym", "drop synonym":
		return d.defineSynonym(head, rest)
	case "create user":
		return d.createUser(rest)
	case "create link", "drop link":
		return d.defineLink(verb, rest)
	case "create trigger", "drop trigger":
		return d.defineTrigger(verb, head, rest)
	}
	if head.starts("grant") { // every login may do everything already
		return nil
	}
	return unsupported("%s %s", head, kind)
}

func (d *definition) run(sql string) error {
	if d.err != nil {
		return d.err
	}
	_, err := d.s.run(d.ctx, h2.Statement{SQL: sql, Writes: d.name})
	return err
}

// withoutStorage drops the clauses that say where and how an object is kept.
func withoutStorage(p phrase) (phrase, error) {
	for len(p) > 0 && !p.starts("as") {
		switch {
		case p[0].isAny("nologging", "logging", "compress", "nocompress", "noparallel"):
			p = p[1:]
		case p[0].isAny("tablespace", "pctfree", "storage") && len(p) > 1:
			p = p[2:]
		default:
			return nil, ora(922, "missing or invalid option, or one that the stand-in lacks: %s", p[0].Text)
		}
	}
	return p, nil
}

func (d *definition) createTable(p phrase) error {
	var items phrase
	if p.at(0).isGroup() {
		items, p = p[0].inner, p[1:]
	}
	query, err := withoutStorage(p)
	if err != nil {
		return err
	}
	var fill string
	if len(query) > 0 {
		var columns []column
		if fill, columns, err = d.describe(query[1:], group(items).names()); err != nil {
			return err
		}
		var definitions []string
		for _, column := range columns {
			definitions = append(definitions, quote(column.label)+" "+column.Name)
		}
		if items, _, err = parse(strings.Join(definitions, ", ")); err != nil {
			return err
		}
	}
	if len(items.split(",")) > 1000 {
		return ora(1792, "maximum number of columns in a table or view is 1000")
	}
	lobs := map[string]bool{}
	if err := d.run("create table " + qualify(d.name) + " (" + d.items(items, lobs) + ")"); err != nil {
		return err
	}
	d.s.db.locked(func() { d.s.db.lobColumns[d.name.Table] = lobs })
	err = d.run(fmt.Sprintf("create trigger %s.STORAGE_%s before insert, update on %s for each row call 'Storage'",
		quote(d.name.Schema), rand.Text(), qualify(d.name)))
	if err == nil && fill != "" {
		if err = d.run("insert into " + qualify(d.name) + " " + fill); err != nil {
			_ = d.run("drop table " + qualify(d.name))
		}
	}
	return err
}

// describe translates a query and finds its columns, which take the given names if there are any.
func (d *definition) describe(query phrase, names []string) (sql string, columns []column, err error) {
	if err := d.s.refuse(query); err != nil {
		return "", nil, err
	}
	if sql = d.phrase(query); d.err != nil {
		return "", nil, d.err
	}
	result, err := d.s.run(d.ctx, h2.Statement{SQL: "(" + sql + ") fetch first 0 rows only"})
	if err != nil {
		return "", nil, err
	}
	columns, err = describeResult(result)
	for i := range min(len(names), len(columns)) {
		columns[i].label = names[i]
	}
	return sql, columns, err
}

// items translates columns and constraints, and notes which columns are LOBs.
func (d *definition) items(p phrase, lobs map[string]bool) string {
	var items []string
	for _, item := range p.split(",") {
		if item.at(0).Is("constraint") || item.starts("primary key") || item.starts("foreign key") || item.at(0).isAny("unique", "check") && item.at(1).isGroup() {
			items = append(items, d.constraints(item))
		} else {
			items = append(items, d.column(item, lobs))
		}
	}
	return strings.Join(items, ", ")
}

func (d *definition) constraints(p phrase) string {
	if p.has("on update", "on delete restrict", "on delete no action", "on delete set default") {
		d.fail(ora(905, "missing keyword"))
	}
	if i := p.find("constraint"); p.from(i + 2).starts("not null") {
		p = slices.Concat(p[:i], p[i+2:])
	}
	return d.phrase(p.without("enable").without("using index"))
}

var columnConstraints = []string{"not null", "null", "constraint", "primary key", "unique", "references", "check"}

func (d *definition) column(p phrase, lobs map[string]bool) string {
	if !p.at(0).IsName() || isReserved(p[0]) {
		d.fail(ora(904, "invalid identifier: %s", p.at(0).Text))
		return ""
	}
	t, rest := dialect.Oracle.MustParseType("NUMBER"), p[1:]
	if !rest.at(0).isAny("as", "generated") { // a virtual column may leave out its type
		var err error
		if t, rest, err = d.s.db.readType(rest); err != nil {
			d.fail(err)
			return ""
		}
	}
	lobs[p[0].stored()] = t.Large
	stored, value := h2Type(t), ""
	if rest.starts("invisible") {
		value, rest = "invisible ", rest[1:]
	}
	switch {
	case rest.has("as identity"):
		if d.s.db.options.Release < 12 {
			d.fail(ora(2000, "missing ALWAYS keyword"))
		}
		end := rest.find("identity") + 1
		if rest.at(end).isGroup() {
			end++
		}
		if value += rest[:end].without("on null").String(); rest.has("on null") {
			value += " default on null"
		}
		stored, rest = "NUMERIC(38)", rest[end:]
	case rest.at(0).isAny("as", "generated"):
		rest = rest.without("generated always").without("virtual")
		value, rest = value+"generated always "+d.phrase(rest[:min(2, len(rest))]), rest.from(2)
	case rest.starts("default"):
		end := 2 + rest.from(2).find(columnConstraints...)
		value, rest = value+d.phrase(rest[:min(end, len(rest))]), rest.from(end)
	}
	if len(rest) > 0 && rest.find(columnConstraints...) > 0 || rest.has("default") {
		d.fail(ora(907, "missing right parenthesis at %s", rest))
	}
	if t.Large && rest.has("primary key", "unique") {
		d.fail(ora(2329, "column of datatype LOB cannot be unique or a primary key"))
	}
	return fmt.Sprintf("%s %s %s comment %s %s", p[0].Text, stored, value, literal(t.Name), d.constraints(rest))
}

func (d *definition) alterTable(p phrase) error {
	alter, db := "alter table "+qualify(d.name)+" ", d.s.db
	items := p.from(1)
	if len(items) == 1 && items[0].isGroup() {
		items = items[0].inner
	}
	switch {
	case p.starts("rename to") && len(p) == 3:
		err := d.run(alter + p.String())
		if err == nil {
			db.locked(func() { db.lobColumns[p[2].stored()] = db.lobColumns[d.name.Table] })
		}
		return err
	case p.starts("rename column"), p.starts("drop column"), p.starts("drop constraint"), p.starts("drop primary key"):
		return d.run(alter + p.String())
	case p.starts("add") && items.at(0).isAny("constraint", "primary", "foreign", "unique", "check"):
		return d.run(alter + "add " + d.constraints(items))
	case p.starts("add"):
		lobs := map[string]bool{}
		err := d.run(alter + "add (" + d.items(items, lobs) + ")")
		if refusal, ok := errors.AsType[*oraError](err); ok && refusal.code == 957 {
			return ora(1430, "column being added already exists in table")
		}
		db.locked(func() { db.noteLOBs(d.name.Table, lobs) })
		return err
	case p.starts("modify") && (items.from(1).starts("not null") || items.from(1).starts("null")):
		return d.run(alter + "alter column " + items[0].Text + " set " + items[1:].String())
	case p.starts("modify") && len(items.split(",")) == 1:
		t, rest, err := db.readType(items.from(1))
		if err != nil || len(rest) > 0 {
			return unsupported("MODIFY %s", items)
		}
		return d.run(fmt.Sprintf("%salter column %s set data type %s; comment on column %s.%[2]s is %[5]s",
			alter, items[0].Text, h2Type(t), qualify(d.name), literal(t.Name)))
	}
	return unsupported("ALTER TABLE … %s", p)
}

func (db *Database) noteLOBs(table string, lobs map[string]bool) {
	for column, isLOB := range db.lobColumns[table] {
		lobs[column] = isLOB
	}
	db.lobColumns[table] = lobs
}

func (d *definition) createIndex(unique bool, p phrase) error {
	table, rest := p.from(1).name(d.s.schema)
	if !p.starts("on") || !rest.at(0).isGroup() {
		return ora(969, "missing ON keyword")
	}
	if _, err := withoutStorage(rest[1:]); err != nil {
		return err
	}
	columns := rest[0].names()
	var lobs map[string]bool
	d.s.db.locked(func() { lobs = d.s.db.lobColumns[table.Table] })
	switch {
	case len(columns) > 32:
		return ora(1793, "maximum number of index columns is 32")
	case slices.ContainsFunc(columns, func(column string) bool { return lobs[column] }):
		return ora(2327, "cannot create index on expression with datatype LOB")
	}
	// H2 makes an index for each foreign key, and Oracle does not.
	existing, err := d.s.plain(fmt.Sprintf(`select index_name from information_schema.index_columns
		where table_schema = %s and table_name = %s and (is_unique or not regexp_like(index_name, '_INDEX_[0-9A-F]+$'))
		group by index_name having listagg(column_name, ',') within group (order by ordinal_position) = %s`,
		literal(table.Schema), literal(table.Table), literal(strings.Join(columns, ","))))
	if err != nil {
		return err
	}
	if len(existing.Rows) > 0 && string(existing.Rows[0][0]) != d.name.Table {
		return ora(1408, "such column list already indexed")
	}
	kind := "index"
	if unique {
		kind = "unique index"
	}
	// H2 keeps an index in its table's schema.
	return d.run(fmt.Sprintf("create %s %s.%s on %s %s", kind, quote(table.Schema), quote(d.name.Table), qualify(table), rest[:1]))
}

// createView notes each column's Oracle type in its comment, as for a table.
func (d *definition) createView(head, p phrase) error {
	if head.has("materialized") {
		return unsupported("a materialized view")
	}
	query, columns, err := d.describe(p.from(p.find("as")+1).without("with read only"), p.at(0).names())
	if err != nil {
		return err
	}
	var names []string
	var comments string
	for _, column := range columns {
		names = append(names, quote(column.label))
		comments += fmt.Sprintf("; comment on column %s.%s is %s", qualify(d.name), quote(column.label), literal(column.Name))
	}
	return d.run(fmt.Sprintf("%s view %s (%s) as %s%s", head, qualify(d.name), strings.Join(names, ", "), query, comments))
}

func (d *definition) createUser(p phrase) error {
	if !p.starts("identified by") {
		return unsupported("a user with no password")
	}
	if err := d.run("create schema " + quote(d.name.Table)); err != nil {
		return err
	}
	d.s.db.locked(func() { d.s.db.passwords[d.name.Table] = p.at(2).Name() })
	return nil
}
