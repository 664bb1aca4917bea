package km

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"km/km/dialect"
	"km/km/schema"
)

// ModelText returns the path, within the project, and the text of the model
// for a table that was read from a connection's dictionary. ownSchema is the
// login's. For a view, the columns and keys of its present model are kept.
func (p *Project) ModelText(c *Connection, live *schema.Table, ownSchema string) (file string, text []byte, err error) {
	table := c.localize(live, ownSchema)
	ref := c.Ref(table.Name)
	file = path.Join("models", c.Name, FileName(ref.Schema, ref.Table)+".yaml")
	if slot := p.modelSlot(ref); slot != nil && slot.file != "" && (slot.ref.Table == ref.Table || table.View) {
		file = slot.file
		if table.View {
			old, err := slot.load(p)
			if err != nil {
				return "", nil, err
			}
			if slices.EqualFunc(old.ColumnNames(), table.ColumnNames(), strings.EqualFold) && old.View &&
				slices.Equal(c.spellAll(old.Reads), c.spellAll(table.Reads)) {
				text, err = readLimited(p.files, file) // comments survive too
				return file, text, err
			}
			keepCorrections(table, old.Table)
		}
	}
	text, err = modelText(c, table)
	return file, text, err
}

func modelText(c *Connection, table *schema.Table) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := yaml.NewEncoder(&buffer)
	encoder.SetIndent(2)
	err := encoder.Encode(modelNode(c, table))
	return buffer.Bytes(), err
}

func keepCorrections(view, old *schema.Table) {
	for i, column := range view.Columns {
		if corrected := old.Column(column.Name); corrected != nil {
			view.Columns[i] = *corrected
			view.Columns[i].Name = column.Name
		}
	}
	view.PrimaryKey, view.UniqueKeys, view.ForeignKeys, view.Checks = old.PrimaryKey, old.UniqueKeys, old.ForeignKeys, old.Checks
}

// FileName joins names with dots, writing as %XX what a file's name cannot hold.
func FileName(parts ...string) string {
	var name strings.Builder
	for _, part := range parts {
		if name.Len() > 0 {
			name.WriteByte('.')
		}
		for _, c := range []byte(part) {
			if c < ' ' || strings.IndexByte(`%./\:*?"<>|`, c) >= 0 {
				fmt.Fprintf(&name, "%%%02X", c)
			} else {
				name.WriteByte(c)
			}
		}
	}
	return name.String()
}

func modelNode(c *Connection, table *schema.Table) *yaml.Node {
	root, columns, unique, foreign, checks := newObject(0), newObject(0), newObject(0), newObject(0), newObject(0)
	root.flag("view", table.View)
	for _, column := range table.Columns {
		columns.put(column.Name, textNode(ColumnDDL(column)))
	}
	for _, key := range table.UniqueKeys {
		unique.put(key.Name, listNode(key.Columns))
	}
	for _, key := range table.ForeignKeys {
		entry := newObject(yaml.FlowStyle)
		entry.put("columns", listNode(key.Columns))
		entry.put("references", textNode(c.spell(key.Parent)))
		entry.put("parent_columns", listNode(key.ParentColumns))
		if key.OnDelete != schema.Restrict {
			entry.put("on_delete", textNode(string(key.OnDelete)))
		}
		entry.flag("deferrable", key.Deferrable && c.Dialect != dialect.SQLite)
		entry.flag("unchecked", key.Unchecked)
		foreign.put(key.Name, entry.Node)
	}
	for _, check := range table.Checks {
		checks.put(check.Name, textNode(check.Condition))
	}
	root.put("columns", columns.Node)
	root.put("primary_key", listNode(table.PrimaryKey.Columns))
	root.put("unique_keys", unique.Node)
	root.put("foreign_keys", foreign.Node)
	root.put("checks", checks.Node)
	if table.View {
		root.put("reads", listNode(c.spellAll(table.Reads)))
	}
	root.put("heirs", listNode(c.spellAll(table.Heirs)))
	root.flag("routes", table.Routes)
	return root.Node
}

// spell writes a table's name so that TableIn reads it back.
func (c *Connection) spell(name schema.Name) string {
	ref := c.Ref(name)
	if ref.Schema != StoredName(c.Dialect, ref.Schema) {
		ref.Schema = `"` + ref.Schema + `"`
	}
	return joinName(ref.Schema, ref.Table)
}

func (c *Connection) spellAll(names []schema.Name) []string {
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = c.spell(name)
	}
	return spelled
}

// ColumnDDL spells a column's definition, without its name.
func ColumnDDL(column schema.Column) string {
	ddl := column.Type.Name
	if column.Collation != "" {
		ddl += " COLLATE " + column.Collation
	}
	switch {
	case column.Generated != "":
		ddl += " GENERATED ALWAYS AS (" + column.Generated + "\n)"
	case column.Identity != schema.NoIdentity:
		ddl += " GENERATED " + string(column.Identity) + " AS IDENTITY"
	case column.Default != "":
		ddl += " DEFAULT " + strings.TrimSpace(column.Default) + "\n"
	}
	if column.NotNull {
		ddl += " NOT NULL"
	}
	if !strings.Contains(ddl, "--") { // only a comment needs its line ended
		ddl = strings.NewReplacer("\n)", ")", "\n NOT NULL", " NOT NULL").Replace(ddl)
	}
	return strings.TrimSpace(ddl)
}

type object struct{ *yaml.Node }

func newObject(style yaml.Style) object {
	return object{&yaml.Node{Kind: yaml.MappingNode, Style: style}}
}

// put adds a key, unless its value is an empty list or object.
func (o object) put(key string, value *yaml.Node) {
	if value.Kind == yaml.ScalarNode || len(value.Content) > 0 {
		o.Content = append(o.Content, textNode(key), value)
	}
}

// flag adds a key only where it is true.
func (o object) flag(key string, value bool) {
	if value {
		o.put(key, &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
	}
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func listNode(items []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, textNode(item))
	}
	return list
}
