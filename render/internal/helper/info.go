package helper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"km/internal/base/suggest"
	"km/km"
	"km/km/dialect"
	"km/km/plan"
)

// keyed is a value that a helper returns for any of several keys, which spaces separate.
type keyed struct{ keys, value string }

func lookUp(key string, facts []keyed) (string, error) {
	key = strings.TrimSpace(key)
	for _, f := range facts {
		for name := range strings.SplitSeq(f.keys, " ") {
			if name == key {
				return f.value, nil
			}
		}
	}
	var known []string
	for _, f := range facts {
		known = append(known, strings.Fields(f.keys)...)
	}
	return "", fmt.Errorf("unknown key %q%s", key, suggest.Hint(key, known))
}

func quoteSchema(d dialect.Dialect, name string) string {
	if name == "" {
		return ""
	}
	return d.Quote(name)
}

func (s *Scope) getInfo(key string) (string, error) {
	key = strings.TrimSpace(key)
	if name, isDest := strings.CutPrefix(key, "DEST_"); isDest {
		return s.connectionInfo(s.Connection, s.Target.Schema, name)
	}
	if name, isSource := strings.CutPrefix(key, "SRC_"); isSource {
		conn := s.currentLoad().Connection
		return s.connectionInfo(conn, conn.Schema, name)
	}
	if table, err := s.tableNamed(key); err == nil && !s.Standalone {
		return s.Dialect.Quote(table.Table), nil
	}
	if s.Standalone {
		return "", fmt.Errorf("here the keys start with DEST_ or SRC_, and %q does not", key)
	}
	return lookUp(key, []keyed{
		{"CT_ERR_TYPE", either(s.Static, "S", "F")},
		{"CT_ORIGIN", inLiteral(s.Work.Origin, plan.ReasonLength)},
		{"I_SRC_SET", strconv.Itoa(s.currentLoad().Index)},
		{"TARG_NAME INT_NAME COLL_NAME ERR_NAME DEST_SCHEMA DEST_WORK_SCHEMA DEST_TAB_ALIAS_WORD SRC_SCHEMA", ""}, // only to suggest
	})
}

func (s *Scope) connectionInfo(c *km.Connection, dataSchema, key string) (string, error) {
	if strings.Contains(key, "PASS") {
		return "", errors.New("km never puts a password into SQL")
	}
	d := c.Dialect
	return lookUp(key, []keyed{
		{"TAB_ALIAS_WORD", d.TableAliasWord()}, {"COL_ALIAS_WORD", "as"}, {"DDL_NULL", "NULL"}, {"DATE_FCT", d.ClockFunction()},
		{"WORK_TABLE_OPTIONS", c.WorkTableOptions}, {"SCHEMA", quoteSchema(d, dataSchema)},
		{"WORK_SCHEMA DEFW_SCHEMA", quoteSchema(d, c.WorkSchema)}, {"CATALOG WORK_CATALOG DEFW_CATALOG", ""},
		{"TECHNO_NAME", string(d)}, {"LSCHEMA_NAME CON_NAME DSERV_NAME", c.Name},
		{"MAX_TAB_NAME_LEN MAX_COL_NAME_LEN", strconv.Itoa(c.NameLimit)},
	})
}

func (s *Scope) getTargetTable(key string) (string, error) {
	d, name := s.Dialect, s.Target.Name
	return lookUp(key, []keyed{
		{"TABLE_NAME", name.Table}, {"SCHEMA", name.Schema}, {"RES_NAME TABLE_ALIAS", d.Quote(name.Table)},
		{"WORK_SCHEMA", s.Connection.WorkSchema}, {"CATALOG WORK_CATALOG", ""}, {"MODEL_NAME LSCHEMA_NAME", s.Connection.Name},
	})
}

func (s *Scope) getPop(key string) (string, error) {
	limit := s.Written.MaxRejects
	return lookUp(key, []keyed{
		{"DISTINCT_ROWS", either(s.Load != nil && s.Load.Distinct, "distinct", "")},
		{"HAS_JRN", "0"}, {"POP_NAME I_POP", inLiteral(s.Written.Name, plan.ReasonLength)},
		{"FOLDER", inLiteral(s.Project.Name, plan.ReasonLength)},
		{"TABLE_NAME", s.Target.Name.Table}, {"KEY_NAME", s.Target.PrimaryKey.Name}, {"LSCHEMA_NAME", s.Connection.Name},
		{"MAX_ERR", either(limit.Stated, strings.TrimSuffix(limit.String(), "%"), "")}, {"MAX_ERR_PRCT", either(limit.Percent, "1", "0")},
		{"IKM", s.IKM.Name}, {"LKM", s.LKM.Name}, {"CKM", s.CKM.Name},
	})
}

func (s *Scope) getSession(key string) (string, error) {
	return lookUp(key, []keyed{
		{"SESS_NO SESS_GUID", "#" + plan.AttemptID}, {"SESS_BEG", "#" + plan.RunTime},
		{"SESS_NAME", inLiteral(s.Written.Name, plan.ReasonLength)},
		{"CONTEXT_NAME CONTEXT_CODE", s.Project.Context}, {"AGENT_NAME USER_NAME", "km"}, {"SCEN_VERSION", ""},
	})
}

func (s *Scope) getOption(name string) (any, error) {
	options := s.Options[s.Module]
	// An IKM's fragment may be included from the LKM or the CKM.
	value := cmp.Or(options.Get(name), s.Options[s.IKM].Get(name))
	if value == nil {
		return nil, km.Problem{Code: km.CodeUndeclaredOption,
			Message: fmt.Sprintf("%s declares no option %q%s", s.Module.Name, name, suggest.Hint(name, options.Names()))}
	}
	if value.Kind == km.BoolScalar {
		return strings.EqualFold(value.Value, "true"), nil
	}
	if whole, err := strconv.Atoi(value.Value); err == nil && value.Kind == km.NumberScalar {
		return whole, nil
	}
	return value.Value, nil
}

// planFact is something about the plan that a module can ask with getPlan.
type planFact struct {
	name, doc string
	holds     func(s *Scope) bool
}

var planFacts = []planFact{
	{"THROUGH_KM", "the source's rows pass through km, rather than staying in one database", func(s *Scope) bool {
		return s.currentLoad().ThroughKM
	}},
	{"CHANGES_ONLY", "the C$ table holds only rows that differ, and the keys that vanished", func(s *Scope) bool { return s.Comparing }},
	{"WANTS_VANISHED", "in an LKM: a step of the IKM reads those keys", func(s *Scope) bool { return s.Earlier.WantsVanished }},
	{"ONE_TABLE", "the source is a single stored table, which costs little to read again", func(s *Scope) bool {
		return s.currentLoad().IsOneTable()
	}},
	{"NARROWED", "in an LKM: getFilter holds the window of a watermark. A step that asks has two forms, and the run picks one",
		func(s *Scope) bool { return s.knows(plan.Narrowed) }},
	{"SOURCE_KEY", "a constraint of the source keeps the key unique. Likewise", func(s *Scope) bool { return s.knows(plan.SourceKey) }},
	{"TARGET_KEY", "the target has a constraint that keeps the key unique", func(s *Scope) bool { return s.Target.IsUnique(s.Key) }},
	{"KEEPS_REJECTS", "in an LKM: an earlier error stays until its row is staged again", func(s *Scope) bool { return s.Earlier.KeepsRejects }},
	{"MISFITS", "rows can carry KM_REASON and KM_VALUE, for a value that did not fit", (*Scope).hasMisfits},
	{"FULL_RELOAD", "the IKM removes every row in scope and loads them all again, as under DELETE_ALL or TRUNCATE", func(s *Scope) bool {
		return s.Reloads
	}},
	{"SCOPED", "the mapping owns only a part of the target", func(s *Scope) bool { return s.Written.Scoped() }},
	{"VIEW", "the target is a view", func(s *Scope) bool { return s.Target.View }},
	{"ROW_SECURITY", "the target's connection has row_security: true", func(s *Scope) bool { return s.Connection.RowSecurity }},
	{"UPDATES", "a source row takes the place of the target row that has its key", func(s *Scope) bool { return s.Updates() }},
	{"RECYCLES", "the IKM tries rejected rows again, as under RECYCLE_ERRORS, and the flow is being checked", func(s *Scope) bool {
		return !s.Static && s.Recycles
	}},
	{"LATE", "the prepare phase runs inside its group's transaction, so its steps do not commit", func(s *Scope) bool { return s.Late }},
	{"KEPT", "the target's connection has work_tables: kept, so no step can run DDL", func(s *Scope) bool {
		return s.Connection.KeepsWorkTables()
	}},
	{"READS_PART", "in a CKM: a row that this run does not read may still be in the source, as behind a watermark", func(s *Scope) bool {
		return s.ReadsPart(s.Earlier.Deletes)
	}},
	{"READS_SCOPE", "in a CKM: the IKM deletes, so the run reads all that the source has in the scope", func(s *Scope) bool {
		return s.Earlier.Deletes
	}},
	{"STATIC", "in a CKM: the target is checked as it stands, and not the flow table", func(s *Scope) bool { return s.Static }},
	{"DELETES_FIRST", "in a CKM: deletes come before updates and inserts", func(s *Scope) bool { return s.Earlier.DeletesFirst }},
	{"DELETES_FREE", "in a CKM: other rows can take the unique values of a D row, since it is deleted first or gives them up",
		func(s *Scope) bool { return s.Earlier.DeletesFree }},
}

func (s *Scope) knows(c plan.Circumstances) bool {
	s.engine.Included.Asked |= c
	return s.Known&c != 0
}

func (s *Scope) hasMisfits() bool {
	if s.Module == s.CKM {
		return !s.Static && s.Earlier.FlowHasMisfits
	}
	return s.Earlier.LoadHasMisfits
}

func (s *Scope) getPlan(name string) (bool, error) {
	if i := slices.IndexFunc(planFacts, func(f planFact) bool { return f.name == name }); i >= 0 {
		return planFacts[i].holds(s), nil
	}
	var known []string
	for _, f := range planFacts {
		known = append(known, f.name)
	}
	return false, fmt.Errorf("unknown key %q%s", name, suggest.Hint(name, known))
}

func (s *Scope) getDataType(kind string, sizes ...any) (string, error) {
	d := s.Dialect
	name, isSource := strings.CutPrefix(kind, "SRC_")
	if isSource {
		d = s.sourceDialect()
	}
	var numbers [2]int
	for i, size := range sizes {
		var err error
		if text := fmt.Sprint(size); i < len(numbers) && text != "" {
			numbers[i], err = strconv.Atoi(text)
		}
		if err != nil || i >= len(numbers) {
			return "", errors.New("the arguments are KIND [LENGTH [SCALE]], the last two being whole numbers")
		}
	}
	switch strings.TrimPrefix(name, "DEST_") {
	case "VARCHAR":
		return d.ConvertForJoin(dialect.Type{Kind: dialect.Text, Length: numbers[0]}).Name, nil
	case "TEXT":
		return d.TextType(0).Name, nil
	case "NUMERIC":
		return d.ConvertForJoin(dialect.Type{Kind: dialect.Decimal, Precision: numbers[0], Scale: numbers[1]}).Name, nil
	case "DATE":
		return d.Convert(dialect.Type{Kind: dialect.Timestamp}).Name, nil
	}
	return "", fmt.Errorf("unknown kind %q%s", kind, suggest.Hint(kind, []string{"DEST_VARCHAR", "DEST_TEXT", "DEST_NUMERIC", "DEST_DATE"}))
}
