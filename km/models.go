package km

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"km/internal/base/parallel"
	"km/internal/base/suggest"
	"km/km/schema"
)

// modelStore finds models by name, and reads each at most once.
type modelStore struct {
	mutex        sync.Mutex
	byConnection map[*Connection]*modelIndex
	reads        map[string][]schema.Name   // by Place; see NoteReads
	spelled      map[string]string          // likewise
	queries      map[QueryRef]*schema.Table // see AdoptQuery
}

type modelIndex struct {
	slots  []*modelSlot
	byName map[string][]*modelSlot // by Place
	files  int
}

type modelSlot struct {
	file  string // "" for a table that was adopted
	ref   TableRef
	once  sync.Once
	model *Model
	err   error
}

func (s *modelSlot) load(p *Project) (*Model, error) {
	s.once.Do(func() { s.model, s.err = p.readModel(s.ref, s.file) })
	return s.model, s.err
}

func (i *modelIndex) add(slot *modelSlot) {
	i.slots = append(i.slots, slot)
	i.byName[slot.ref.Place()] = append(i.byName[slot.ref.Place()], slot)
}

func (p *Project) modelIndex(c *Connection) *modelIndex {
	p.models.mutex.Lock()
	defer p.models.mutex.Unlock()
	if index := p.models.byConnection[c]; index != nil {
		return index
	}
	// A folder that cannot be listed shows as models that are missing.
	files, _ := yamlFiles(p.files, path.Join("models", c.Name))
	files = slices.DeleteFunc(files, func(file string) bool { return path.Dir(file) == queryFolder(c) })
	index := &modelIndex{byName: make(map[string][]*modelSlot, len(files)), files: len(files)}
	for _, file := range files {
		var name schema.Name
		for part := range strings.SplitSeq(stem(file), ".") {
			if unescaped, err := url.PathUnescape(part); err == nil {
				part = unescaped
			}
			name = schema.Name{Schema: name.Table, Table: part}
		}
		index.add(&modelSlot{ref: c.Ref(name), file: file})
	}
	if p.models.byConnection == nil {
		p.models.byConnection = map[*Connection]*modelIndex{}
	}
	p.models.byConnection[c] = index
	return index
}

func (p *Project) modelSlot(ref TableRef) *modelSlot {
	slots := p.modelIndex(ref.Connection).byName[ref.Place()]
	if i, ok := schema.Find(slots, ref.Table, func(s *modelSlot) string { return s.ref.Table }); ok {
		return slots[i]
	}
	return nil
}

// ErrNoModel is in the chain of the error for a table that the project does not know.
var ErrNoModel = errors.New("no model")

// Model returns a table's model.
func (p *Project) Model(ref TableRef) (*Model, error) {
	if slot := p.modelSlot(ref); slot != nil {
		return slot.load(p)
	}
	var names []string
	for _, known := range p.knownTables(ref) {
		names = append(names, known.Table)
	}
	hint := suggest.Hint(ref.Table, names)
	if !strings.HasSuffix(hint, "?") {
		hint = fmt.Sprintf("; if the table exists, `km reverse %s %s` writes one", ref.Connection.Name, joinName(ref.Schema, ref.Table))
	}
	return nil, fmt.Errorf("%w for %s%s", ErrNoModel, ref, hint)
}

// Knows reports whether a table has a model, in a file or adopted.
func (p *Project) Knows(ref TableRef) bool { return p.modelSlot(ref) != nil }

// HasModels reports whether any table of the connection has a model file.
func (p *Project) HasModels(c *Connection) bool { return p.modelIndex(c).files > 0 }

// ModelFiles lists a connection's models, by file.
func (p *Project) ModelFiles(c *Connection) map[string]TableRef {
	files := map[string]TableRef{}
	for _, slot := range p.modelIndex(c).slots {
		if slot.file != "" {
			files[slot.file] = slot.ref
		}
	}
	return files
}

// ModelProblems reads every model file, and returns the mistakes in them.
func (p *Project) ModelProblems() Problems {
	var problems Problems
	for i := range p.Connections {
		slots := p.modelIndex(&p.Connections[i].Value).slots
		parallel.Each(len(slots), func(i int) { _, _ = slots[i].load(p) })
		for _, slot := range slots {
			problems.Add(Pos{}, slot.err)
		}
	}
	return problems
}

// knownTables lists the tables in the schema of ref.
func (p *Project) knownTables(ref TableRef) []TableRef {
	var tables []TableRef
	for _, slot := range p.modelIndex(ref.Connection).slots {
		if strings.EqualFold(slot.ref.Schema, ref.Schema) {
			tables = append(tables, slot.ref)
		}
	}
	return tables
}

// usableModel returns nil where a table has no model, or one with mistakes.
func (p *Project) usableModel(ref TableRef) *Model {
	if slot := p.modelSlot(ref); slot != nil {
		if model, err := slot.load(p); err == nil {
			return model
		}
	}
	return nil
}

// IsView reports whether a model says that the table is a view.
func (p *Project) IsView(ref TableRef) bool {
	model := p.usableModel(ref)
	return model != nil && model.View
}

// Parents returns the tables that a table's model refers to, and none where it has no usable model.
func (p *Project) Parents(ref TableRef) []TableRef {
	model := p.usableModel(ref)
	if model == nil {
		return nil
	}
	parents := make([]TableRef, len(model.ForeignKeys))
	for i, key := range model.ForeignKeys {
		parents[i] = ref.Connection.Ref(key.Parent)
	}
	return parents
}

// Adopt tells the project about a table in a connection's dictionary, where
// ownSchema is the login's. With no model file the table becomes the model;
// with one, the model takes over the spelling of its names. Adopt may not run
// beside any other method.
func (p *Project) Adopt(c *Connection, live *schema.Table, ownSchema string) TableRef {
	table := c.localize(live, ownSchema)
	ref := c.Ref(table.Name)
	slot := p.modelSlot(ref)
	if slot == nil || slot.file == "" && slot.ref.Table != ref.Table {
		slot = &modelSlot{ref: ref}
		slot.once.Do(func() { slot.model = &Model{Table: table, Ref: ref, lines: map[string]int{}} })
		p.modelIndex(c).add(slot)
	} else if model, err := slot.load(p); err == nil {
		model.respell(table)
	}
	return ref
}

// localize copies a dictionary's table, with the login's schema left unnamed where km.yaml leaves it so.
func (c *Connection) localize(live *schema.Table, ownSchema string) *schema.Table {
	local := func(name schema.Name) schema.Name {
		if c.Schema == "" && name.Schema == ownSchema {
			name.Schema = ""
		}
		return name
	}
	table := *live
	table.Name, table.ReferencedBy, table.Partitions = local(live.Name), nil, nil
	table.PrimaryKey.Name = "" // model files leave it out, and a plan is the same with or without them
	table.Columns, table.ForeignKeys = slices.Clone(live.Columns), slices.Clone(live.ForeignKeys)
	table.Heirs, table.Reads = slices.Clone(live.Heirs), slices.Clone(live.Reads)
	for _, names := range [][]schema.Name{table.Heirs, table.Reads} {
		for i := range names {
			names[i] = local(names[i])
		}
	}
	for i := range table.ForeignKeys {
		key := &table.ForeignKeys[i]
		key.Child, key.Parent = table.Name, local(key.Parent)
	}
	return &table
}

func (m *Model) respell(live *schema.Table) {
	m.Name, m.Heirs, m.Routes = live.Name, live.Heirs, live.Routes // a model that misses an heir must not cost its rows
	respell := func(names []string) {
		for i, name := range names {
			if column := live.Column(name); column != nil {
				names[i] = column.Name
			}
		}
	}
	names := m.ColumnNames()
	respell(names)
	for i, name := range names {
		m.lines[name] = m.lines[m.Columns[i].Name]
		m.Columns[i].Name = name
	}
	for _, key := range m.Keys() {
		respell(key.Columns)
	}
	for i := range m.ForeignKeys {
		key := &m.ForeignKeys[i]
		respell(key.Columns)
		for _, other := range live.ForeignKeys {
			if strings.EqualFold(other.Parent.String(), key.Parent.String()) &&
				slices.EqualFunc(other.ParentColumns, key.ParentColumns, strings.EqualFold) {
				key.Parent, key.ParentColumns = other.Parent, other.ParentColumns
			}
		}
	}
}
