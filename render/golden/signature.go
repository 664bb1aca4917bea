package golden

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"km/km/plan"
)

// signature describes a change without what is particular to the mapping, so
// that one edit to a module has one signature in every mapping that it reaches.
// Where only the particulars changed, they are the signature.
func signature(p *plan.Plan, old, text string) string {
	if old == text {
		return "the form alone"
	}
	names := particulars(p)
	old, oldMarks := cutMarks(old)
	text, marks := cutMarks(text)
	return textChange(names, old, text) + marksChange(names, oldMarks, marks)
}

// likeness is the same for mappings whose own SQL differs only in names, and in the length of lists of columns.
func likeness(p *plan.Plan, sql string) string {
	// Where a comment is wrapped depends on the names in it.
	return p.Settings + strings.Join(general(words(strings.ReplaceAll(sql, "\n--  ", "")), particulars(p)), " ")
}

// marksChange names the parts that came, went, moved or changed. The marks themselves differ by mapping.
func marksChange(names map[string]string, old, now []markLine) string {
	titles := func(lines []markLine) []string {
		var list []string
		for _, line := range lines {
			list = append(list, strings.Join(general(words(line.title), names), " "))
		}
		return slices.Compact(list)
	}
	changed := slices.DeleteFunc(slices.Clone(now), func(line markLine) bool { return slices.Contains(old, line) })
	return strings.Join(titles(changed), "\n") + changedWords(titles(old), titles(now))
}

func textChange(names map[string]string, old, text string) string {
	before, after := sections(old), sections(text)
	var out strings.Builder
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, heading := range slices.Sorted(maps.Keys(both)) {
		if before[heading] == after[heading] {
			continue
		}
		was, is := words(before[heading]), words(after[heading])
		change := changedWords(general(was, names), general(is, names))
		if change == "" {
			change = changedWords(was, is)
		}
		out.WriteString(strings.Join(general(words(heading), names), " ") + change)
	}
	// The order of the steps, and the layout, may be all that changed.
	return out.String() + changedWords(headings(old), headings(text)) + "."
}

func headings(text string) []string {
	var list []string
	for line := range strings.Lines(text) {
		if name, isHeading := strings.CutPrefix(line, stepMark); isHeading {
			name, _, _ = strings.Cut(name, " [")
			name, _, _ = strings.Cut(name, " (")
			list = append(list, name)
		}
	}
	return slices.Compact(list)
}

// sections splits a golden file by the names of its steps.
func sections(text string) map[string]string {
	found := map[string]string{}
	for i, section := range strings.Split(text, "\n"+stepMark) {
		name, _, _ := strings.Cut(section, " [")
		if name, _, _ = strings.Cut(name, " ("); i == 0 {
			name = ""
		}
		found[name] += section
	}
	return found
}

var word = regexp.MustCompile(`[\pL\pN_$#]+|[^\s"]`)

func words(text string) []string { return word.FindAllString(text, -1) }

func particulars(p *plan.Plan) map[string]string {
	names := map[string]string{}
	name := func(text, role string) {
		for _, w := range words(text) {
			if w != "." {
				names[strings.ToUpper(w)] = role
			}
		}
	}
	name(p.Name, "‹name›")
	if p.Target == nil {
		return names
	}
	for _, table := range append([]plan.Table{*p.Target}, p.Sources...) {
		for _, column := range table.Columns {
			name(column.Name, "‹column›")
		}
		name(table.Label+" "+table.Name.String(), "‹name›")
	}
	for _, table := range p.Work.Tables() {
		name(table.Table, "‹"+table.Table[:min(strings.IndexByte(table.Table, '$')+1, len(table.Table))]+"›")
	}
	return names
}

// general puts roles in place of names, and one item in place of a list of like ones.
func general(text []string, names map[string]string) []string {
	var out []string
	for _, w := range text {
		if role, particular := names[strings.ToUpper(w)]; particular {
			w = role
		} else if kind, _, derived := strings.Cut(w, "$_"); derived && plan.IsOwnTable(w) {
			w = "‹" + kind + "$ more›" // an index or a copy, whose name ends in a hash
		}
		out = withoutRepeat(append(out, w))
	}
	return out
}

// withoutRepeat drops the last words if they name a column and repeat those before them.
// They may follow with no separator, since "a = b, c" has lost its ", c" by the time that "= d" comes.
func withoutRepeat(text []string) []string {
	const longestItem = 40
	for size := 1; size <= longestItem && 2*size < len(text); size++ {
		item, before := text[len(text)-size:], text[:len(text)-size]
		if s := before[len(before)-1]; s == "," || s == "and" || s == "or" {
			before = before[:len(before)-1]
		}
		if slices.Equal(before[len(before)-size:], item) && slices.Contains(item, "‹column›") {
			return before
		}
	}
	return text
}

func changedWords(before, after []string) string {
	old := strings.Join(before, "\n") + "\n"
	var out strings.Builder
	for _, edit := range udiff.Lines(old, strings.Join(after, "\n")+"\n") {
		out.WriteString("-" + old[edit.Start:edit.End] + "+" + edit.New)
	}
	return out.String()
}
