package km

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"km/internal/base/suggest"
	"km/km/dialect"
)

// ModuleKind is the job that a module does.
type ModuleKind string

// The kinds of module.
const (
	LKM ModuleKind = "lkm" // loads the source into a work table
	IKM ModuleKind = "ikm" // finds the changes and applies them
	CKM ModuleKind = "ckm" // moves bad rows to the error table
	// StepGroup is no module of a mapping, but steps that modules pull in with use.
	StepGroup ModuleKind = "steps"
)

// What a module can say that it accepts. Neither is inherited.
const (
	// AcceptsChanges lets the LKM leave unchanged rows out of the work table.
	AcceptsChanges = "changes"
	// AcceptsDirect says that the steps do nothing but bring the rows in step, so that they
	// can be left out: an empty target is filled directly, and one that does not differ is left alone.
	AcceptsDirect = "direct"
)

// Module is an ordered list of templated SQL steps. The modules that a Project
// returns have their ancestors folded in.
type Module struct {
	Name        string
	Pos         Pos
	Extends     Text          `yaml:"extends" doc:"The module to start from."`
	Kind        ModuleKind    `yaml:"kind" oneof:"lkm ikm ckm steps" doc:"For a module that extends none; steps for a group that others use."`
	Description string        `yaml:"description" doc:"One line for km module list."`
	Accepts     []string      `yaml:"accepts" oneof:"changes direct" doc:"Shortcuts that the steps are known to be right under. Not inherited."`
	Behaviour   string        `yaml:"behaviour" oneof:"upsert sync soft-delete append history" doc:"What km module verify holds an IKM to. Inherited."`
	Declares    Declarations  `yaml:"declares" doc:"What km has to know of the module, each as a template condition. Inherited."`
	Options     Map[Option]   `yaml:"options" doc:"What a mapping can set."`
	Fills       []Fill        `yaml:"fills" doc:"Target columns that the IKM fills itself."`
	Needs       []Text        `yaml:"needs" doc:"A CREATE TABLE for each other table that the steps expect. Only km test and km module verify run it."`
	Fragments   Map[Fragment] `yaml:"fragments" doc:"Named pieces of SQL for include. They win over inherited and built-in ones."`
	Steps       []Step        `yaml:"steps" doc:"The steps, or the changes to the parent's."`

	Parent *Module
}

// Declarations are conditions, like a step's when, that tell km what a module does.
type Declarations struct {
	Reloads       Text `yaml:"reloads" doc:"IKM: it removes every row in scope, and loads them all again."`
	Appends       Text `yaml:"appends" doc:"IKM: a source row never takes the place of a target row."`
	Recycles      Text `yaml:"recycles" doc:"IKM: it tries the rows of the error table again."`
	NeedsEveryRow Text `yaml:"needs_every_row" doc:"IKM: it needs the unchanged rows after all, despite accepts: changes."`
	InDatabase    Text `yaml:"in_database" doc:"LKM: on one server the rows stay inside it, even where a value might not fit."`
	Compares      Text `yaml:"compares" doc:"LKM: its own SQL leaves unchanged rows out, and adds the keys that vanished."`
}

func (d *Declarations) all() []*Text {
	return []*Text{&d.Reloads, &d.Appends, &d.Recycles, &d.NeedsEveryRow, &d.InDatabase, &d.Compares}
}

// Fragment is a named piece of SQL, which may differ between databases.
type Fragment struct {
	Default  Text `yaml:"default,short" doc:"The text for any database that has none of its own."`
	Oracle   Text `yaml:"oracle" doc:"The text for Oracle."`
	Postgres Text `yaml:"postgres" doc:"The text for PostgreSQL."`
	SQLite   Text `yaml:"sqlite" doc:"The text for SQLite."`
}

// For returns the text for a database, which is not Stated if there is none.
func (f *Fragment) For(d dialect.Dialect) Text {
	own := map[dialect.Dialect]*Text{dialect.Oracle: &f.Oracle, dialect.Postgres: &f.Postgres, dialect.SQLite: &f.SQLite}
	return cmp.Or(*own[d], f.Default)
}

// Texts lists the texts that the fragment has.
func (f *Fragment) Texts() []Text { return stated(f.Default, f.Oracle, f.Postgres, f.SQLite) }

// Option is a setting of a module. Its default gives its type.
type Option struct {
	Default Scalar   `yaml:"default,short" doc:"Text, a number, or true or false."`
	Help    string   `yaml:"help" doc:"One sentence."`
	Choices []string `yaml:"choices" doc:"The only values allowed."`
	Remove  bool     `yaml:"remove" doc:"Drop an inherited option."`
}

// Fill makes a target column the IKM's own, so that it is not taken from the source.
type Fill struct {
	Pos        Pos
	Option     string `yaml:"option" doc:"The option that names the column."`
	SCD        string `yaml:"scd" oneof:"start end current" doc:"Or: the role that the mapping gives the column."`
	Insert     Text   `yaml:"insert" doc:"A template for its value in a new row. The dot is the column's name."`
	Update     Text   `yaml:"update" doc:"A template for its value in an updated row; it is left alone without one."`
	FromSource bool   `yaml:"from_source" doc:"The mapping may give the column an expression instead. It is then staged and inserted, and never compared."`
	Type       string `yaml:"type" oneof:"text time" doc:"What create: true makes of a column that an option names."`
}

// Says reports whether the module itself accepts a shortcut.
func (m *Module) Says(accepts string) bool { return slices.Contains(m.Accepts, accepts) }

// Accept converts a value that a mapping gives to the option's type.
func (o *Option) Accept(value Scalar) (Scalar, error) {
	switch o.Default.Kind {
	case BoolScalar:
		truth, ok := parseBool(value.Value)
		if !ok {
			return value, fmt.Errorf("is %s, not %q", BoolScalar, value.Value)
		}
		value.Value = fmt.Sprint(truth)
	case NumberScalar:
		if !plainNumber.MatchString(value.Value) {
			return value, fmt.Errorf("is %s, not %q", NumberScalar, value.Value)
		}
	}
	value.Kind = o.Default.Kind
	if len(o.Choices) == 0 {
		return value, nil
	}
	for _, choice := range o.Choices {
		if strings.EqualFold(choice, value.Value) {
			value.Value = choice
			return value, nil
		}
	}
	return value, fmt.Errorf("cannot be %q%s", value.Value, suggest.Hint(value.Value, o.Choices))
}

// Template is one of a module's texts.
type Template struct {
	Text
	Step      string // the step that it belongs to, if any
	Fragment  string // or the fragment
	Condition bool   // it is written without braces
}

// Templates lists all the texts that the module may render.
func (m *Module) Templates() []Template {
	var templates []Template
	add := func(like Template, texts ...Text) {
		for _, like.Text = range stated(texts...) {
			templates = append(templates, like)
		}
	}
	for _, condition := range m.Declares.all() {
		add(Template{Condition: true}, *condition)
	}
	for _, step := range m.Steps {
		add(Template{Step: step.Name, Condition: true}, step.When)
		add(Template{Step: step.Name}, step.Refuse, step.Warn)
		if step.Unconverted == "" {
			add(Template{Step: step.Name}, step.Statements()...)
		}
	}
	for _, fragment := range m.Fragments {
		add(Template{Fragment: fragment.Name}, fragment.Value.Texts()...)
	}
	add(Template{}, m.Needs...)
	for _, fill := range m.Fills {
		add(Template{}, fill.Insert, fill.Update)
	}
	return templates
}
