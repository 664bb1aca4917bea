package km

import (
	"cmp"
	"strings"

	"km/km/plan"
)

// Mapping says what moves from where to where.
type Mapping struct {
	Name        string
	Pos         Pos
	Description string          `yaml:"description" doc:"What the mapping is for."`
	Source      *Source         `yaml:"source" doc:"CONNECTION.TABLE, a pattern such as erp.*, or a connection and a query."`
	Sources     Map[Source]     `yaml:"sources" doc:"Several sources by alias, joined in this order."`
	Target      Text            `yaml:"target" doc:"CONNECTION.TABLE, or CONNECTION.* beside a source pattern."`
	Exclude     []string        `yaml:"exclude" doc:"Patterns of tables that a source pattern leaves out."`
	Key         []Text          `yaml:"key" doc:"The target columns that identify a row; its primary key if left out."`
	Filter      Text            `yaml:"filter" doc:"A condition on the source rows."`
	Scope       Text            `yaml:"scope" doc:"A condition for the target rows that this mapping owns, or all."`
	Distinct    bool            `yaml:"distinct" doc:"Drop repeated source rows."`
	Dedupe      Text            `yaml:"dedupe" doc:"An order, such as CHANGED_AT desc. Of the source rows that share a key, the first is loaded."`
	GroupBy     []Text          `yaml:"group_by" doc:"Expressions to group the source rows by."`
	Having      Text            `yaml:"having" doc:"A condition on the groups."`
	Columns     Map[ColumnRule] `yaml:"columns" doc:"Target columns that do not simply take the source column of their name."`
	Checks      Map[Text]       `yaml:"checks" doc:"Named conditions on target columns; a row for which one is false is rejected."`
	Tags        []string        `yaml:"tags" doc:"Words to select the mapping by, as tag:WORD."`
	DependsOn   []Text          `yaml:"depends_on" doc:"Mappings and procedures that have to finish first."`
	WithHeirs   *bool           `yaml:"with_heirs" doc:"Whether rows of inheriting tables count as the source's and the target's."`
	Watermark   *Watermark      `yaml:"watermark" doc:"A source column that grows with each change, so that a run reads only from its last value on."`
	Keyless     bool            `yaml:"keyless" doc:"A table with no key is reloaded, in one transaction, when it differs."`
	Policy

	// Procedure is set for a task that is no more than steps. It has no sources, and of a target only the connection.
	Procedure *Procedure
	// TargetRef and each source's Ref are filled in by loading.
	TargetRef TableRef
	// Problems holds the mistakes in the mapping's own file. With any, the rest may be incomplete.
	Problems Problems

	expanded bool // it came from a pattern
}

// Policy is the part of a mapping for which km.yaml can give defaults.
type Policy struct {
	LKM          Text        `yaml:"lkm" doc:"The loading module; km picks the fastest safe one if left out."`
	IKM          Text        `yaml:"ikm" doc:"The integrating module; incremental-update if left out."`
	CKM          Text        `yaml:"ckm" doc:"The checking module; check if left out."`
	Options      Map[Scalar] `yaml:"options" doc:"Options of the modules in use."`
	MaxDeletes   plan.Limit  `yaml:"max_deletes" doc:"The most rows that a run may delete: a count, or a percentage of the scope."`
	MaxUpdates   plan.Limit  `yaml:"max_updates" doc:"The most rows that a run may update: a count, or a percentage of the scope."`
	MaxRejects   plan.Limit  `yaml:"max_rejects" doc:"The most rows that a run may reject: a count, or a percentage of those read."`
	Create       bool        `yaml:"create" doc:"Make the target if it is missing."`
	Evolve       bool        `yaml:"evolve" doc:"Add the source's new columns to the target, and widen its types. Nothing is dropped or narrowed."`
	AllowCascade bool        `yaml:"allow_cascade" doc:"Let a delete cascade to rows outside the run."`
	Together     *bool       `yaml:"together" doc:"false keeps the mapping out of the one transaction of tables tied by foreign keys."`
}

// Source is a table, a view or a query that a mapping reads.
type Source struct {
	Table      Text   `yaml:"table,short" doc:"CONNECTION.TABLE or CONNECTION.SCHEMA.TABLE."`
	Connection Text   `yaml:"connection" doc:"Where the query runs."`
	Query      Text   `yaml:"query" doc:"A SELECT. It is a template, in which {{table \"CONNECTION.TABLE\"}} follows the context."`
	QueryFile  Text   `yaml:"query_file" doc:"Or a file that holds it, beside the mapping."`
	Join       string `yaml:"join" oneof:"inner left right full cross" doc:"How it joins the sources before it; inner if left out."`
	On         Text   `yaml:"on" doc:"The join's condition."`

	Ref TableRef // for a query, only its Connection is set
}

// Watermark is the user's word that no source row changes without a column's value passing all earlier ones.
type Watermark struct {
	Column  Text         `yaml:"column,short" doc:"A time or a number of the source: a column, or an expression."`
	Overlap plan.Overlap `yaml:"overlap" doc:"How far before the last value to begin, for rows that were committed late: 15m, or a number."`
}

// Where a column's expression is evaluated.
const (
	OnSource  = "source"
	InStaging = "staging"
	OnTarget  = "target"
)

// ColumnRule says how one target column is filled.
type ColumnRule struct {
	Expr      Text     `yaml:"expr,short" doc:"An SQL expression; the source column of the same name if left out."`
	ExecuteOn string   `yaml:"execute_on" oneof:"source staging target" doc:"Where it is evaluated. On the target it takes no part in finding changes."`
	Insert    *bool    `yaml:"insert" doc:"false leaves the column out of inserts."`
	Update    *bool    `yaml:"update" doc:"false leaves the column out of updates and of finding changes."`
	Compare   *bool    `yaml:"compare" doc:"false leaves the column out of finding changes."`
	Skip      bool     `yaml:"skip" doc:"Leave the column alone altogether."`
	Flags     []string `yaml:"flags" oneof:"UD1 UD2 UD3 UD4 UD5 UD6 UD7 UD8 UD9 UD10" doc:"Marks that a module's selectors can test."`
	Type      Text     `yaml:"type" doc:"The type that create: true gives the column, where km cannot tell."`
	SCD       string   `yaml:"scd" oneof:"add_row overwrite start end current" doc:"The column's role in a history table."`
}

// The modules that serve where a mapping names none.
const (
	DefaultIKM = "incremental-update"
	DefaultCKM = "check"
)

// Scoped reports whether the mapping owns only a part of its target.
func (m *Mapping) Scoped() bool {
	return m.Scope.Value != "" && !strings.EqualFold(strings.TrimSpace(m.Scope.Value), "all")
}

// Query returns the reference to a source that is a query.
func (m *Mapping) Query(source Entry[Source]) QueryRef {
	return QueryRef{source.Value.Ref.Connection, m.Name, source.Name}
}

// IsPattern reports whether the mapping stands for one mapping for each table.
func (m *Mapping) IsPattern() bool {
	return IsPattern(m.TargetRef.Table) && !m.expanded && !m.isLiteral()
}

// settle resolves the mapping's tables, and leaves every source in Sources.
func (m *Mapping) settle(p *Project) {
	m.IKM.Value, m.CKM.Value = cmp.Or(m.IKM.Value, DefaultIKM), cmp.Or(m.CKM.Value, DefaultCKM)
	switch {
	case m.Source != nil && len(m.Sources) > 0:
		m.Problems.Addf(m.Sources[0].Pos, "a mapping has source or sources, not both")
	case m.Source != nil:
		m.Sources = Map[Source]{{Pos: cmp.Or(m.Source.Table.Pos, m.Source.Query.Pos, m.Source.QueryFile.Pos, m.Pos), Value: *m.Source}}
	case len(m.Sources) == 0:
		m.Problems.Addf(m.Pos, "the mapping has no source")
	}
	for i := range m.Sources {
		m.Sources[i].Value.settle(p, m.Sources[i].Pos, i == 0, &m.Problems)
	}
	if m.Target.Value == "" {
		m.Problems.Addf(m.Pos, "the mapping has no target")
		return
	}
	var err error
	m.TargetRef, err = p.Table(m.Target.Value)
	if m.Problems.Add(m.Target.Pos, err); len(m.Problems) > 0 {
		return
	}
	switch fromPattern := IsPattern(m.Sources[0].Value.Ref.Table); {
	case m.isLiteral() && len(m.Exclude) == 0:
	case fromPattern != m.IsPattern(), fromPattern && (m.Source == nil || strings.Count(m.TargetRef.Table, "*") != 1):
		m.Problems.Addf(m.Target.Pos, "a pattern needs one source such as erp.* and a target with one *, such as dw.*")
	case !fromPattern && len(m.Exclude) > 0:
		m.Problems.Addf(m.Pos, "exclude needs a source pattern such as erp.*")
	}
}

func (s *Source) settle(p *Project, pos Pos, first bool, problems *Problems) {
	var err error
	switch {
	case s.QueryFile.Stated() && s.Query.Stated():
		problems.Addf(pos, "a source has query or query_file, not both")
	case s.QueryFile.Stated():
		if s.Query, err = p.readQueryFile(s.QueryFile); err != nil {
			problems.Add(s.QueryFile.Pos, err)
			return
		}
	}
	switch {
	case s.Table.Stated() && !s.Query.Stated() && !s.Connection.Stated():
		s.Ref, err = p.Table(s.Table.Value)
	case s.Table.Stated() && !s.Query.Stated():
		s.Ref, err = p.Table(s.Connection.Value + "." + s.Table.Value)
	case s.Query.Stated() && s.Connection.Stated() && !s.Table.Stated():
		s.Ref.Connection, err = p.Connection(s.Connection.Value)
	default:
		problems.Addf(pos, "a source is either a table, or a connection and a query")
	}
	problems.Add(pos, err)
	switch {
	case first && (s.Join != "" || s.On.Stated()):
		problems.Addf(pos, "the first source joins nothing, so it takes no join or on")
	case !first && s.Join != "cross" && s.On.Value == "":
		problems.Addf(pos, "this source needs on: its join's condition")
	case s.Join == "cross" && s.On.Stated():
		problems.Addf(pos, "a cross join takes no on")
	}
	s.Join = cmp.Or(s.Join, "inner")
}
