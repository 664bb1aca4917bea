package postgres

import (
	"slices"
	"strings"

	"km/km/schema"
)

// These read every tie, since the planner overrates a recursive query so far that the server compiles it.
// Their rows have the OID, schema and name of two relations, and the views of the system have OIDs below 16384.
const (
	// Another connection's temporary table can be a child too, but its rows are never read through the parent.
	childrenQuery = `select p.oid, p.relnamespace, p.relname, c.oid, c.relnamespace, c.relname, c.relispartition from pg_catalog.pg_inherits
join pg_catalog.pg_class c on c.oid = inhrelid join pg_catalog.pg_class p on p.oid = inhparent
where c.relkind in ('r', 'p', 'f') and not pg_catalog.pg_is_other_temp_schema(c.relnamespace)`

	viewsQuery = `select distinct v.oid, v.relnamespace, v.relname, t.oid, t.relnamespace, t.relname from pg_catalog.pg_rewrite r
join pg_catalog.pg_depend on classid = 'pg_catalog.pg_rewrite'::regclass and objid = r.oid
  and refclassid = 'pg_catalog.pg_class'::regclass
join pg_catalog.pg_class v on v.oid = ev_class join pg_catalog.pg_class t on t.oid = refobjid
where ev_type = '1' and ev_class >= 16384 and v.relkind in ('v', 'm') and t.relkind <> 'S'`
)

// family knows which relations share rows: through partitions, inheritance and views.
type family struct {
	children, parents, viewed map[schema.Name][]schema.Name
	isPartition               map[schema.Name]bool
	oids                      map[schema.Name]string
}

func newFamily(schemas map[string]string, children, views textRows) *family {
	f := &family{
		children: map[schema.Name][]schema.Name{}, parents: map[schema.Name][]schema.Name{}, viewed: map[schema.Name][]schema.Name{},
		isPartition: map[schema.Name]bool{}, oids: map[schema.Name]string{},
	}
	name := func(row []string) schema.Name {
		n := schema.Name{Schema: schemas[row[1]], Table: row[2]}
		f.oids[n] = row[0]
		return n
	}
	for _, row := range children {
		parent, child := name(row), name(row[3:])
		f.children[parent], f.parents[child] = append(f.children[parent], child), append(f.parents[child], parent)
		f.isPartition[child] = row[6] == "t"
	}
	for _, row := range views {
		f.viewed[name(row)] = append(f.viewed[name(row)], name(row[3:]))
	}
	return f
}

func along(ties map[schema.Name][]schema.Name, start schema.Name) []schema.Name {
	if len(ties[start]) == 0 {
		return nil
	}
	return schema.Reachable(start, func(name schema.Name) []schema.Name { return ties[name] })
}

// wholes lists the partitioned tables that a table is a part of.
func (f *family) wholes(table schema.Name) []schema.Name {
	if !f.isPartition[table] {
		return nil
	}
	return along(f.parents, table)
}

// describe fills in a table's relatives.
func (f *family) describe(table *schema.Table) {
	if table.Partitions = along(f.children, table.Name); len(table.Partitions) > 0 && !f.isPartition[table.Partitions[0]] {
		table.Heirs = table.Partitions
	}
	table.Reads = along(f.viewed, table.Name)
	for _, name := range append(slices.Clone(table.Reads), table.Name) {
		table.Reads = append(append(table.Reads, along(f.children, name)...), f.wholes(name)...)
	}
	slices.SortFunc(table.Reads, schema.Compare)
	table.Reads = slices.Compact(table.Reads)
}

// constraint is a row of foreignKeysQuery.
type constraint struct {
	schema.ForeignKey
	// A foreign key is cloned for each partition on either side.
	toPartition, fromPartition bool
}

func (d *dictionary) readForeignKey(row []string) constraint {
	rules := map[string]schema.DeleteRule{"c": schema.Cascade, "n": schema.SetNull, "d": schema.SetDefault}
	child, parent, clonedFrom := row[1], row[3], row[6]
	c := constraint{toPartition: clonedFrom == child, fromPartition: clonedFrom != "" && clonedFrom != child}
	c.ForeignKey = schema.ForeignKey{
		Name: row[0], OnDelete: rules[row[5]], OnUpdate: rules[row[8]], Deferrable: row[7] == "t", Unchecked: row[9] == "t",
		Child: d.names[child], Columns: d.columnNames(child, row[2]),
		Parent: d.names[parent], ParentColumns: d.columnNames(parent, row[4]),
	}
	c.ChildWholes = d.family.wholes(c.Child)
	if c.OnDelete == schema.SetDefault || c.OnUpdate == schema.SetDefault {
		for _, number := range splitNumbers(row[2]) {
			c.Defaults = append(c.Defaults, d.defaults[columnID{child, number}])
		}
	}
	return c
}

// addForeignKeys also gives a table the keys that are declared on its partitions, and those that refer to them or to its heirs.
func (d *dictionary) addForeignKeys(rows textRows) {
	asked := make(map[schema.Name]*schema.Table, len(d.tables))
	for _, table := range d.tables {
		asked[table.Name] = table
	}
	var implied []schema.ForeignKey
	for _, row := range rows {
		c := d.readForeignKey(row)
		key, parentWholes := c.ForeignKey, d.family.wholes(c.Parent)
		if !c.fromPartition {
			parents := []schema.Name{key.Parent}
			if !c.toPartition {
				parents = append(parents, along(d.family.parents, key.Parent)...)
			}
			for _, parent := range parents {
				if table := asked[parent]; table != nil {
					table.ReferencedBy = append(table.ReferencedBy, key)
				}
			}
		}
		if c.toPartition {
			continue
		}
		// Which partition a parent row will land in is for the database to say.
		key.Unchecked = key.Unchecked || parentWholes != nil
		if table := asked[key.Child]; table != nil {
			table.ForeignKeys = append(table.ForeignKeys, key)
		}
		implied = append(implied, impliedKeys(key, parentWholes)...)
	}
	for _, key := range implied {
		if table := asked[key.Child]; table != nil && !slices.ContainsFunc(table.ForeignKeys, func(other schema.ForeignKey) bool {
			return other.Parent == key.Parent && slices.Equal(other.Columns, key.Columns)
		}) {
			table.ForeignKeys = append(table.ForeignKeys, key)
		}
	}
}

// impliedKeys restates a key for the tables that its two ends are partitions of. Their names do not change as partitions come and go.
func impliedKeys(key schema.ForeignKey, parentWholes []schema.Name) []schema.ForeignKey {
	var keys []schema.ForeignKey
	for _, child := range append([]schema.Name{key.Child}, key.ChildWholes...) {
		for _, parent := range append([]schema.Name{key.Parent}, parentWholes...) {
			k := key
			k.Child, k.Parent, k.Unchecked, k.ChildWholes = child, parent, true, nil
			k.Name = strings.Join(key.Columns, "_") + "_to_" + parent.String()
			keys = append(keys, k)
		}
	}
	return keys[1:]
}

func (d *dictionary) markIntercepted(rows textRows) {
	found := map[schema.Name]bool{}
	for _, row := range rows {
		found[d.names[row[0]]] = true
	}
	for _, table := range d.tables {
		table.Intercepted = found[table.Name] || slices.ContainsFunc(table.Partitions, func(part schema.Name) bool { return found[part] })
	}
}
