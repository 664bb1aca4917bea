package km

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/internal/base/suggest"
	"km/km/dialect"
	"km/km/schema"
)

// Model is a table as the project knows it.
type Model struct {
	*schema.Table
	Ref   TableRef
	File  string // "" where it was read from the database
	lines map[string]int
}

// Pos returns where a column is declared.
func (m *Model) Pos(column string) Pos { return Pos{m.File, m.lines[column]} }

// modelFile is models/<connection>/<TABLE>.yaml.
type modelFile struct {
	View        bool                `yaml:"view" doc:"The table is a view. What you correct here then survives km reverse."`
	Columns     Map[Text]           `yaml:"columns" doc:"In table order, each as in DDL: its type, then NOT NULL, DEFAULT, GENERATED or COLLATE."`
	PrimaryKey  keyFile             `yaml:"primary_key" doc:"The columns of the primary key."`
	UniqueKeys  Map[[]Text]         `yaml:"unique_keys" doc:"The columns of each unique key, by its name."`
	ForeignKeys Map[foreignKeyFile] `yaml:"foreign_keys" doc:"Each foreign key, by its name."`
	Checks      Map[Text]           `yaml:"checks" doc:"The condition of each check constraint, by its name."`
	Reads       []Text              `yaml:"reads" doc:"The tables and views that a view selects from, at any depth."`
	Heirs       []Text              `yaml:"heirs" doc:"The tables that inherit from this one, at any depth."`
	Routes      bool                `yaml:"routes" doc:"A trigger or a rule sends the table's inserts to its heirs."`
}

type keyFile struct {
	Columns []Text `yaml:"columns,short" doc:"The key's columns."`
	Name    string `yaml:"name" doc:"The constraint's name, for the error table."`
}

type foreignKeyFile struct {
	Columns       []Text `yaml:"columns" doc:"The columns of this table."`
	References    Text   `yaml:"references" doc:"The parent: TABLE or SCHEMA.TABLE."`
	ParentColumns []Text `yaml:"parent_columns" doc:"The parent's columns, in the same order."`
	OnDelete      string `yaml:"on_delete" doc:"cascade, set null or set default; left out where a delete is refused."`
	Deferrable    bool   `yaml:"deferrable" doc:"The key's check can wait until the commit. In SQLite every key's can."`
	Unchecked     bool   `yaml:"unchecked" doc:"The key only orders the loads, and the database alone checks it."`
}

func (p *Project) readModel(ref TableRef, file string) (*Model, error) {
	var written modelFile
	problems := readYAML(p.files, file, &written)
	if len(problems) > 0 {
		return nil, problems
	}
	m := &Model{Ref: ref, File: file, lines: make(map[string]int, len(written.Columns))}
	m.Table = &schema.Table{Name: ref.Name(), View: written.View}
	m.Columns = make([]schema.Column, 0, len(written.Columns))
	for _, entry := range written.Columns {
		column, err := parseColumn(ref.Connection.Dialect, entry.Name, entry.Value.Value)
		problems.Add(entry.Pos, err)
		m.Columns, m.lines[entry.Name] = append(m.Columns, column), entry.Pos.Line
	}
	if len(m.Columns) == 0 {
		problems.Addf(Pos{file, 1}, "the model has no columns")
	}
	m.readConstraints(&written, &problems)
	m.Reads, m.Heirs, m.Routes = m.tables(written.Reads, &problems), m.tables(written.Heirs, &problems), written.Routes
	return m, problems.Err()
}

func (m *Model) tables(written []Text, problems *Problems) []schema.Name {
	var names []schema.Name
	for _, text := range written {
		ref, err := m.Ref.Connection.TableIn(text.Value)
		if problems.Add(text.Pos, err); err == nil {
			names = append(names, ref.Name())
		}
	}
	return names
}

func (m *Model) readConstraints(written *modelFile, problems *Problems) {
	columns := func(names []Text) []string {
		var stored []string
		for _, name := range names {
			if column := m.Column(name.Value); column != nil {
				stored = append(stored, column.Name)
			} else {
				problems.Addf(name.Pos, "the model has no column %q%s", name, suggest.Hint(name.Value, m.ColumnNames()))
			}
		}
		return stored
	}
	m.PrimaryKey = schema.Key{Name: written.PrimaryKey.Name, Columns: columns(written.PrimaryKey.Columns)}
	for _, entry := range written.UniqueKeys {
		if len(entry.Value) == 0 {
			problems.Addf(entry.Pos, "unique key %s has no columns", entry.Name)
		}
		m.UniqueKeys = append(m.UniqueKeys, schema.Key{Name: entry.Name, Columns: columns(entry.Value)})
	}
	for _, entry := range written.ForeignKeys {
		key := entry.Value
		parent, err := m.Ref.Connection.TableIn(key.References.Value)
		if err != nil || len(key.Columns) == 0 || len(key.Columns) != len(key.ParentColumns) {
			problems.Addf(entry.Pos, "foreign key %s needs columns, references, and as many parent_columns", entry.Name)
			continue
		}
		m.ForeignKeys = append(m.ForeignKeys, schema.ForeignKey{
			Name: entry.Name, Child: m.Name, Columns: columns(key.Columns), OnDelete: schema.DeleteRule(strings.ToLower(key.OnDelete)),
			Parent: parent.Name(), ParentColumns: Strings(key.ParentColumns),
			Deferrable: key.Deferrable || m.Ref.Connection.Dialect == dialect.SQLite, Unchecked: key.Unchecked,
		})
	}
	for _, entry := range written.Checks {
		check := schema.Check{Name: entry.Name, Condition: entry.Value.Value}
		if m.Ref.Connection.Dialect == dialect.SQLite {
			check.Condition = sqlscan.SpellStrings(check.Condition, m.Table)
		}
		m.Checks = append(m.Checks, check)
	}
}

// parseColumn reads a column's DDL: a type, then clauses that each start with a keyword.
func parseColumn(d dialect.Dialect, name, ddl string) (schema.Column, error) {
	column := schema.Column{Name: name}
	tokens, err := sqlscan.Scan(d, ddl)
	if err != nil {
		return column, err
	}
	clauses := splitClauses(tokens)
	if column.Type, err = d.ParseType(clauses[0]); err != nil {
		return column, err
	}
	for _, clause := range clauses[1:] {
		keyword, rest, _ := strings.Cut(clause, " ")
		switch words := strings.ToUpper(strings.Join(strings.Fields(clause), " ")); {
		case words == "NOT NULL":
			column.NotNull = true
		case words == "NULL":
		case strings.HasPrefix(words, "DEFAULT "):
			column.Default = strings.TrimSpace(rest)
		case strings.HasPrefix(words, "COLLATE "):
			column.Collation = strings.TrimSpace(rest)
		case strings.HasPrefix(words, "GENERATED ALWAYS AS IDENTITY"):
			column.Identity = schema.IdentityAlways
		case strings.HasPrefix(words, "GENERATED BY DEFAULT"):
			column.Identity = schema.IdentityByDefault
		case strings.HasPrefix(words, "GENERATED ") && strings.Index(rest, "(") < strings.LastIndex(rest, ")"):
			column.Generated = rest[strings.Index(rest, "(")+1 : strings.LastIndex(rest, ")")]
		case strings.EqualFold(keyword, "not"), strings.EqualFold(keyword, "generated"):
			return column, fmt.Errorf("cannot read %q", clause)
		default:
			return column, errors.New("constraints go under primary_key, unique_keys, foreign_keys and checks, not beside a column")
		}
	}
	if strings.HasSuffix(column.Type.Base, "SERIAL") && column.Type.Kind == dialect.Integer {
		column.Identity = cmp.Or(column.Identity, schema.IdentityByDefault)
	}
	return column, nil
}

func splitClauses(tokens []sqlscan.Token) []string {
	starters := []string{"not", "null", "default", "generated", "collate", "primary", "unique", "references", "check", "constraint"}
	var clauses []string
	var previous sqlscan.Token
	start, depth := 0, 0
	for i, t := range tokens {
		continues := t.Is("null") && (previous.Is("not") || previous.Is("default") || previous.Is("on")) || previous.Is("by")
		switch {
		case t.Is("("), t.Is("case"):
			depth++
		case t.Is(")"), t.Is("end"):
			depth--
		case depth == 0 && !continues && slices.ContainsFunc(starters, t.Is):
			clauses, start = append(clauses, strings.TrimSpace(sqlscan.Join(tokens[start:i]))), i
		}
		if t.IsCode() {
			previous = t
		}
	}
	return append(clauses, strings.TrimSpace(sqlscan.Join(tokens[start:])))
}
