package plan

import "encoding/json"

// stepJSON is a step as `km render --json` shows it.
type stepJSON struct {
	Name             string `json:"name"`
	Module           string `json:"module"`
	Phase            Phase  `json:"phase"`
	Connection       string `json:"connection"`
	SQL              string `json:"sql,omitempty"`
	SourceConnection string `json:"source_connection,omitempty"`
	SourceSQL        string `json:"source_sql,omitempty"`
	TargetSQL        string `json:"target_sql,omitempty"`
	CountSQL         string `json:"count_sql,omitempty"`
	Refreshes        string `json:"refreshes,omitempty"`
	Sets             bool   `json:"sets,omitempty"`

	Path           Path     `json:"path,omitempty"`
	Only           []string `json:"only_if,omitempty"`
	Never          []string `json:"never_if,omitempty"`
	IfTotal        Counter  `json:"if_total,omitempty"`
	IfRows         []string `json:"if_rows,omitempty"`
	UnlessEnforced bool     `json:"unless_enforced,omitempty"`
	Ignore         []string `json:"ignore,omitempty"`
	Repeat         bool     `json:"repeat,omitempty"`
	Refuse         string   `json:"refuse,omitempty"`
	Warn           string   `json:"warn,omitempty"`

	Counter Counter  `json:"counter,omitempty"`
	Commits bool     `json:"commits,omitempty"`
	Guards  []string `json:"guards,omitempty"` // the queries that measure it
}

// MarshalJSON spells the step as one flat object.
func (s Step) MarshalJSON() ([]byte, error) {
	last := s.Main()
	flat := stepJSON{
		Name: s.Name, Module: s.Module, Phase: s.Phase, Connection: last.Connection, SQL: last.SQL,
		Only: s.When.Only.names(), Never: s.When.Never.names(),
		Path: s.When.Path, IfTotal: s.When.IfTotal, IfRows: s.When.IfRows, UnlessEnforced: s.When.UnlessEnforced,
		Ignore: s.Then.Ignore, Repeat: s.Then.Repeat, Refuse: s.Then.Refuse, Warn: s.Then.Warn,
		Counter: s.Effect.Counter, Commits: s.Effect.Commit != nil,
	}
	switch action := s.Action.(type) {
	case Execute:
		if action.Numbers != nil {
			flat.CountSQL = action.Numbers.SQL
		}
	case Set:
		flat.Sets = true
	case Refresh:
		flat.Refreshes = action.Variable
	case Transfer:
		flat.SourceConnection, flat.SourceSQL = action.Source.Connection, action.Source.SQL
	case Compare:
		flat.SourceConnection, flat.SourceSQL = action.Source.Connection, action.Source.SQL
		flat.SQL, flat.TargetSQL = "", action.Target.SQL
	case CompareKeys:
		flat.SourceConnection, flat.SourceSQL = action.Source.Connection, action.Source.SQL
		flat.SQL, flat.TargetSQL = "", action.Target.SQL
	}
	for _, measure := range s.Effect.Measures() {
		flat.Guards = append(flat.Guards, measure.SQL)
	}
	return json.Marshal(flat)
}

func (c Circumstances) names() (names []string) {
	for i, name := range []string{"narrowed", "source_key", "in_doubt"} {
		if c&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
