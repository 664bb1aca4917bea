package km

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"km/km/schema"
)

// QueryRef is a source of a mapping that is a query.
type QueryRef struct {
	Connection *Connection
	Mapping    string
	Alias      string // "" for a mapping's only source
}

func queryFolder(c *Connection) string { return path.Join("models", c.Name, "queries") }

// File is where the query's model belongs.
func (q QueryRef) File() string {
	return path.Join(queryFolder(q.Connection), strings.TrimSuffix(FileName(q.Mapping, q.Alias), ".")+".yaml")
}

// readQueryFile reads a source's query_file, whose name starts at the folder of the file that states it.
func (p *Project) readQueryFile(name Text) (Text, error) {
	file := path.Join(path.Dir(name.Pos.File), strings.ReplaceAll(name.Value, `\`, "/"))
	if !fs.ValidPath(file) {
		return Text{}, Problemf(name.Pos, "query_file has to be inside the project, and %s is not", name)
	}
	text, err := readText(p.files, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = Problemf(name.Pos, "there is no file %s", file)
	case err == nil && !utf8.Valid(text):
		err = Problemf(name.Pos, "%s is not in UTF-8; save it in that encoding", file)
	}
	return Text{strings.ReplaceAll(string(text), "\r\n", "\n"), Pos{file, 1}}, err
}

// QueryModel returns the columns of a query: from its model file, or else as they were adopted, or else nil.
func (p *Project) QueryModel(q QueryRef) (*schema.Table, error) {
	if _, err := fs.Stat(p.files, q.File()); err != nil {
		return p.models.queries[q], nil //nolint:nilerr // a query need not have a model
	}
	model, err := p.readModel(TableRef{Connection: q.Connection}, q.File())
	if err != nil {
		return nil, err
	}
	return model.Table, nil
}

// AdoptQuery tells the project what columns a database gives a query. It may not run beside any other method.
func (p *Project) AdoptQuery(q QueryRef, columns []schema.Column) {
	if p.models.queries == nil {
		p.models.queries = map[QueryRef]*schema.Table{}
	}
	p.models.queries[q] = &schema.Table{Columns: columns}
}

// QueryModelText returns the text of a query's model. A column that has no type in the database keeps that of the present model.
func (p *Project) QueryModelText(q QueryRef, columns []schema.Column) ([]byte, error) {
	old, err := p.QueryModel(q)
	if err != nil {
		return nil, err
	}
	table := &schema.Table{Columns: columns}
	for i, column := range columns {
		if old != nil && column.Type.Name == "" && old.Column(column.Name) != nil {
			table.Columns[i].Type = old.Column(column.Name).Type
		}
	}
	return modelText(q.Connection, table)
}

// QueryModelFiles lists the files of a connection that hold models of queries.
func (p *Project) QueryModelFiles(c *Connection) ([]string, error) {
	return yamlFiles(p.files, queryFolder(c))
}
