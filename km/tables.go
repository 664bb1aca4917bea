package km

import (
	"cmp"
	"regexp"
	"strconv"
)

// TableSQL reads CONNECTION.TABLE, and spells it for SQL in the current context.
func (p *Project) TableSQL(text string) (sql string, ref TableRef, err error) {
	if ref, err = p.Table(text); err != nil {
		return "", ref, err
	}
	d := ref.Connection.Dialect
	name := ref.Name()
	if model := p.usableModel(ref); model != nil {
		name = model.Name
	} else if !IsQuoted(text) {
		name.Table = cmp.Or(p.models.spelled[ref.Place()], d.Fold(ref.Table))
	}
	return name.SQL(d), ref, nil
}

var tableCall = regexp.MustCompile("\\{\\{-?\\s*table\\s+(\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`)\\s*-?\\}\\}")

// ExpandTables fills in each {{table "CONNECTION.TABLE"}} of a text that is no template otherwise, and lists those tables by their SQL.
func (p *Project) ExpandTables(text string) (sql string, tables Map[TableRef], err error) {
	sql = tableCall.ReplaceAllStringFunc(text, func(call string) string {
		name, _ := strconv.Unquote(tableCall.FindStringSubmatch(call)[1]) // then it is "", which names no table
		spelled, ref, failure := p.TableSQL(name)
		if err = cmp.Or(err, failure); failure == nil {
			tables = append(tables, Entry[TableRef]{Name: spelled, Value: ref})
		}
		return spelled
	})
	return sql, tables, err
}
