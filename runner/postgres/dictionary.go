package postgres

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"km/km/dialect"
	"km/km/schema"
)

// The queries are kept flat, because on a new connection planning them costs
// more than running them. Names are matched here rather than by lower(), which
// in some locales knows only ASCII.
const (
	schemasQuery = `select oid, nspname from pg_catalog.pg_namespace`

	relationsQuery = `select oid, relname, relkind in ('v', 'm'), relispartition from pg_catalog.pg_class
where relnamespace = %s and relkind in ('r', 'p', 'v', 'm', 'f') and %s order by relname`

	// A primary key or a unique constraint always has the name of its index.
	keysQuery = `select indrelid, (select relname from pg_catalog.pg_class where oid = indexrelid), indisprimary, indnkeyatts, indkey
from pg_catalog.pg_index
where indrelid = any (%[1]s) and indisunique and indisvalid and indpred is null and indexprs is null order by 2`

	checksQuery = `select conrelid, conname, pg_catalog.pg_get_expr(conbin, conrelid, true) from pg_catalog.pg_constraint
where contype = 'c' and %[2]s and conrelid = any (%[1]s) order by conname`

	// The CASE gives the child table of the constraint that this one was cloned from. A key that is
	// NOT VALID lets an old orphan be updated, and one with a PERIOD asks for cover and not for equality.
	foreignKeysQuery = `select conname, conrelid, conkey, confrelid, confkey, confdeltype,
  case when conparentid <> 0 then (select conrelid from pg_catalog.pg_constraint p where p.oid = c.conparentid) end,
  condeferrable, confupdtype, not convalidated or %[3]s
from pg_catalog.pg_constraint c
where contype = 'f' and %[2]s and (conrelid = any (%[1]s) or confrelid = any (%[1]s)) order by conname, conrelid`

	// A NOT NULL that is NOT VALID promises nothing of the rows that are there.
	unprovenQuery = `select conrelid, conkey[1], true from pg_catalog.pg_constraint
where contype = 'n' and not convalidated and conrelid = any (%[1]s)`

	// A row trigger before INSERT, which is the bits of 7, diverts a row by returning NULL.
	routesQuery = `select tgrelid from pg_catalog.pg_trigger where tgrelid = any (%[1]s) and tgenabled <> 'D' and tgtype & 7 = 7
  and (select prosrc ~* 'return\s+null' from pg_catalog.pg_proc where oid = tgfoid)
union all select ev_class from pg_catalog.pg_rewrite where ev_class = any (%[1]s) and ev_type = '3' and is_instead and ev_enabled <> 'D'`

	namesQuery = `select oid, relnamespace, relname from pg_catalog.pg_class where oid = any (%[1]s)`

	columnsQuery = `select attrelid, attnum, attname, atttypid, atttypmod, attnotnull, attidentity, attgenerated, attcollation, atttypid >= 10000,
  (select collnamespace::regnamespace::text || '.' || pg_catalog.quote_ident(collname) from pg_catalog.pg_collation
    where oid = attcollation and collname <> 'default')
from pg_catalog.pg_attribute where attrelid = any (%[1]s) and attnum > 0 and not attisdropped order by attrelid, attnum`

	defaultsQuery = `select adrelid, adnum, pg_catalog.pg_get_expr(adbin, adrelid, true) from pg_catalog.pg_attrdef
where adrelid = any (%[1]s)`

	// A serial column is one that owns a sequence.
	serialsQuery = `select refobjid, refobjsubid from pg_catalog.pg_depend
where refclassid = 'pg_catalog.pg_class'::regclass and refobjid = any (%[1]s) and refobjsubid > 0 and deptype = 'a'
  and classid = refclassid and (select relkind from pg_catalog.pg_class where oid = objid) = 'S'`

	// A partition's copy of a user's trigger is internal before PostgreSQL 15. 28 is the bits of INSERT, DELETE and UPDATE.
	interceptedQuery = `select tgrelid from pg_catalog.pg_trigger
where tgrelid = any (%[1]s) and tgenabled <> 'D' and tgtype & 28 <> 0 and (not tgisinternal or tgconstraint = 0 or tgfoid >= 16384)
union all select ev_class from pg_catalog.pg_rewrite where ev_class = any (%[1]s) and ev_type <> '1' and ev_enabled <> 'D'
union all select oid from pg_catalog.pg_class where oid = any (%[1]s) and relrowsecurity`

	collationsQuery = `select oid, collname from pg_catalog.pg_collation where not collisdeterministic`
)

// dictionary gathers one answer to Tables. Its maps are keyed by OIDs as the server prints them.
type dictionary struct {
	schemas map[string]string
	tables  map[string]*schema.Table // those asked for
	names   map[string]schema.Name   // also of the tables that foreign keys tie them to
	columns map[columnID]string      // likewise

	defaults, unproven map[columnID]string
	family             *family
}

type columnID struct{ table, number string }

func (c *conn) Tables(ctx context.Context, schemaName string, names []string) ([]*schema.Table, error) {
	d := &dictionary{tables: map[string]*schema.Table{}, names: map[string]schema.Name{}, columns: map[columnID]string{}}
	tables, err := d.findTables(ctx, c, cmp.Or(schemaName, c.info.Schema), names)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	var involved []string
	for oid, table := range d.tables {
		involved = append(involved, oid)
		for _, part := range table.Partitions {
			involved = append(involved, d.family.oids[part])
		}
	}
	constraints, err := c.askAbout(ctx, involved, keysQuery, checksQuery, foreignKeysQuery, interceptedQuery, unprovenQuery)
	if err != nil {
		return nil, err
	}
	for _, row := range constraints[2] {
		involved = append(involved, row[1], row[3])
	}
	details, err := c.askAbout(ctx, involved, namesQuery, columnsQuery, defaultsQuery, serialsQuery, collationsQuery)
	if err != nil {
		return nil, err
	}
	for _, row := range details[0] {
		d.names[row[0]] = schema.Name{Schema: d.schemas[row[1]], Table: row[2]}
	}
	d.defaults, d.unproven = byColumn(details[2]), byColumn(constraints[4])
	if err := d.addColumns(ctx, c, details[1], byColumn(details[3]), byOID(details[4])); err != nil {
		return nil, err
	}
	d.addKeys(constraints[0])
	for _, row := range constraints[1] {
		if table := d.tables[row[0]]; table != nil {
			table.Checks = append(table.Checks, schema.Check{Name: row[1], Condition: row[2]})
		}
	}
	d.addForeignKeys(constraints[2])
	d.markIntercepted(constraints[3])
	// A table that was dropped between two queries has lost its name.
	for oid, table := range d.tables {
		table.Name = d.names[oid]
	}
	return slices.DeleteFunc(tables, func(t *schema.Table) bool { return t.Table == "" }), d.markRouting(ctx, c)
}

// askAbout runs queries about some tables in one round trip. Their second and
// third arguments say that a constraint is enforced, and that it has a period.
func (c *conn) askAbout(ctx context.Context, oids []string, queries ...string) ([]textRows, error) {
	enforced, period := "true", "false"
	if version := splitNumbers(c.pg.ParameterStatus("server_version")); len(version) > 0 && number(version[0]) >= 18 {
		enforced, period = "conenforced", "conperiod"
	}
	list := "'{" + strings.Join(slices.Compact(slices.Sorted(slices.Values(oids))), ",") + "}'::oid[]"
	return c.ask(ctx, fmt.Sprintf(strings.Join(queries, ";\n"), list, enforced, period))
}

func (d *dictionary) findTables(ctx context.Context, c *conn, schemaName string, names []string) ([]*schema.Table, error) {
	results, err := c.ask(ctx, schemasQuery)
	if err != nil {
		return nil, err
	}
	schemas := results[0]
	d.schemas = byOID(schemas)
	found, ok := schema.Find(schemas, schemaName, func(row []string) string { return row[1] })
	if !ok {
		return nil, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[strings.ToLower(name)] = true
	}
	if results, err = c.ask(ctx, fmt.Sprintf(relationsQuery, schemas[found][0], mayBeAmong(wanted))+";\n"+childrenQuery); err != nil {
		return nil, err
	}
	var tables []*schema.Table
	for _, row := range results[0] {
		if isPartition := row[3] == "t"; names == nil && !isPartition || wanted[strings.ToLower(row[1])] {
			d.tables[row[0]] = &schema.Table{Name: schema.Name{Schema: schemas[found][1], Table: row[1]}, View: row[2] == "t"}
			tables = append(tables, d.tables[row[0]])
		}
	}
	views := []textRows{nil}
	if slices.ContainsFunc(tables, func(t *schema.Table) bool { return t.View }) {
		if views, err = c.ask(ctx, viewsQuery); err != nil {
			return nil, err
		}
	}
	d.family = newFamily(d.schemas, results[1], views[0])
	for _, table := range tables {
		d.family.describe(table)
	}
	return tables, nil
}

var plainName = regexp.MustCompile(`^[\w$]+$`)

// mayBeAmong spares a look at a few tables the sorting and sending of all. It may let more through.
func mayBeAmong(lowerNames map[string]bool) string {
	const few = 50
	names := slices.Sorted(maps.Keys(lowerNames))
	if len(names) == 0 || len(names) > few || slices.ContainsFunc(names, func(name string) bool { return !plainName.MatchString(name) }) {
		return "true"
	}
	return `pg_catalog.lower(relname::text collate "C") in ('` + strings.Join(names, "', '") + "')"
}

func (d *dictionary) markRouting(ctx context.Context, c *conn) error {
	var oids []string
	for oid, table := range d.tables {
		if table.Heirs != nil && table.Intercepted {
			oids = append(oids, oid)
		}
	}
	if oids == nil {
		return nil
	}
	results, err := c.askAbout(ctx, oids, routesQuery)
	if err != nil {
		return err
	}
	for _, row := range results[0] {
		table := d.tables[row[0]]
		table.Routes, table.PrimaryKey.Unproven = true, true // its keys do not reach the heirs that have its rows
		for i := range table.UniqueKeys {
			table.UniqueKeys[i].Unproven = true
		}
	}
	return nil
}

func byOID(rows textRows) map[string]string {
	names := make(map[string]string, len(rows))
	for _, row := range rows {
		names[row[0]] = row[1]
	}
	return names
}

// byColumn gives the last value of each row that begins with a table and a column number.
func byColumn(rows textRows) map[columnID]string {
	values := make(map[columnID]string, len(rows))
	for _, row := range rows {
		values[columnID{row[0], row[1]}] = row[len(row)-1]
	}
	return values
}

func (d *dictionary) addColumns(ctx context.Context, c *conn, rows textRows, serials map[columnID]string,
	collations map[string]string) error {
	ids := make([]typeID, len(rows))
	for i, row := range rows {
		ids[i] = parseTypeID(row[3], row[4])
	}
	types, err := c.resolve(ctx, ids)
	if err != nil {
		return err
	}
	for i, row := range rows {
		id := columnID{row[0], row[1]}
		d.columns[id] = row[2]
		table := d.tables[id.table]
		if table == nil {
			continue
		}
		t, identity, generated := types[ids[i]], row[6], row[7] != ""
		column := schema.Column{Name: row[2], Type: t.Type, Collation: collations[row[8]], SortsBy: row[10]}
		column.InDomain = row[9] == "t" && t.Type.Kind != dialect.Other // lower numbers are the built-in types'
		column.NotNull = row[5] == "t" && d.unproven[id] == "" || t.notNull && !table.View
		switch {
		case generated:
			column.Generated = d.defaults[id]
		case identity == "a":
			column.Identity = schema.IdentityAlways
		case identity == "d", serials[id] != "" && strings.HasPrefix(d.defaults[id], "nextval("):
			column.Identity = schema.IdentityByDefault
		default:
			column.Default = cmp.Or(d.defaults[id], t.defaultValue)
		}
		table.Columns = append(table.Columns, column)
	}
	return nil
}

func splitNumbers(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// columnNames reads a list of column numbers, printed as {1,2} or as 1 2.
func (d *dictionary) columnNames(table, numbers string) []string {
	names := splitNumbers(numbers)
	for i, number := range names {
		names[i] = d.columns[columnID{table, number}]
	}
	return names
}

func (d *dictionary) addKeys(rows textRows) {
	for _, row := range rows {
		// The columns of INCLUDE come after those of the key.
		key := schema.Key{Name: row[1], Columns: d.columnNames(row[0], row[4])[:number(row[3])]}
		switch table := d.tables[row[0]]; {
		case table == nil: // a partition
		case row[2] == "t":
			table.PrimaryKey = key
		default:
			table.UniqueKeys = append(table.UniqueKeys, key)
		}
	}
}
