package km

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"km/internal/base/suggest"
	"km/km/dialect"
	"km/km/schema"
)

// StoredName guesses, with no dictionary at hand, how a database stores a name
// that a user typed: one in a single case as if unquoted, any other as it stands.
func StoredName(d dialect.Dialect, typed string) string {
	if inner, quoted := strings.CutPrefix(typed, `"`); quoted {
		return strings.TrimSuffix(inner, `"`)
	}
	if typed == strings.ToUpper(typed) || typed == strings.ToLower(typed) {
		return d.Fold(typed)
	}
	return typed
}

// Respell carries a stored name to another database, so that one that needed
// no quotes for its case needs none there.
func Respell(name string, from, to dialect.Dialect) string {
	if from.Fold(name) == name {
		return to.Fold(name)
	}
	return name
}

// TableRef is a table as a mapping names it.
type TableRef struct {
	Connection *Connection
	Schema     string // "" for the connection's
	Table      string // as typed, without quotes
}

func (r TableRef) String() string {
	return r.Connection.Name + "." + joinName(r.Schema, r.Table)
}

// SchemaName is the schema that the table is in, or "" for the login's own.
func (r TableRef) SchemaName() string { return cmp.Or(r.Schema, r.Connection.Schema) }

// Name is the table with that schema.
func (r TableRef) Name() schema.Name { return schema.Name{Schema: r.SchemaName(), Table: r.Table} }

// Place is equal for any two references to one table of one server.
func (r TableRef) Place() string {
	return r.Connection.URL + "\x00" + strings.ToLower(r.SchemaName()+"\x00"+r.Table)
}

// CheckReach fails unless SQL that runs on a connection can name the table. It might find another table of that name there.
func (r TableRef) CheckReach(from *Connection) error {
	if from.URL == r.Connection.URL {
		return nil
	}
	return fmt.Errorf("this SQL runs on %s, and %s is behind another URL", from.Name, r)
}

// Ref names a table of the connection.
func (c *Connection) Ref(name schema.Name) TableRef {
	if strings.EqualFold(name.Schema, c.Schema) {
		name.Schema = ""
	}
	return TableRef{c, name.Schema, name.Table}
}

// SplitName cuts a dotted name at the dots that are not in quotes. The parts keep their quotes.
func SplitName(text string) []string {
	var parts []string
	start, quoted := 0, false
	for i, c := range text {
		if c == '"' {
			quoted = !quoted
		} else if c == '.' && !quoted {
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func joinName(schemaName, table string) string {
	if strings.Contains(table, ".") && !strings.HasPrefix(table, `"`) {
		table = `"` + table + `"`
	}
	return schema.Name{Schema: schemaName, Table: table}.String()
}

// TableIn reads TABLE or SCHEMA.TABLE.
func (c *Connection) TableIn(text string) (TableRef, error) {
	parts := SplitName(text)
	name := schema.Name{Table: strings.Trim(parts[len(parts)-1], `"`)}
	if len(parts) > 2 || name.Table == "" || len(parts) == 2 && !c.Dialect.HasSchemas() {
		return TableRef{}, fmt.Errorf("%q is not the name of a table in %s", text, c.Dialect)
	}
	if len(parts) == 2 {
		name.Schema = StoredName(c.Dialect, parts[0])
	}
	return c.Ref(name), nil
}

// Connection returns the connection of that name.
func (p *Project) Connection(name string) (*Connection, error) {
	if c := p.Connections.Get(name); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("unknown connection %q%s", name, suggest.Hint(name, p.Connections.Names()))
}

// Table reads CONNECTION.TABLE or CONNECTION.SCHEMA.TABLE.
func (p *Project) Table(text string) (TableRef, error) {
	name, table, dotted := strings.Cut(text, ".")
	if !dotted {
		return TableRef{}, fmt.Errorf("%q names no connection; write CONNECTION.TABLE", text)
	}
	c, err := p.Connection(strings.TrimSpace(name))
	if err != nil {
		return TableRef{}, err
	}
	return c.TableIn(table)
}

// IsPattern reports whether a name has the wildcard * or ?.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?") }

// Matcher returns a test for names against any of the patterns, ignoring case.
func Matcher(patterns ...string) func(name string) bool {
	if len(patterns) == 0 {
		return func(string) bool { return false }
	}
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	choices := make([]string, len(patterns))
	for i, pattern := range patterns {
		choices[i] = wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	}
	return regexp.MustCompile(`(?is)^(?:` + strings.Join(choices, "|") + `)$`).MatchString
}

// Unquote returns a name without the double quotes around it, if it has any.
func Unquote(name string) string {
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return name
}
