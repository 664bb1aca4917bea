// Package golden keeps plans as files that can be reviewed, and compares them with today's.
package golden

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"km/km"
	"km/km/plan"
	"km/render"
)

// Report says how a project's golden files differ from its plans. Paths are relative to the project.
type Report struct {
	Checked  int      `json:"checked"`
	Changes  []Change `json:"changes"`
	Missing  []string `json:"missing"`
	Leftover []string `json:"leftover"`
	// New is the own SQL of the mappings whose files are missing. An update leaves it empty.
	New []New `json:"new"`
}

// New is what a first review has to read, with all the mappings that differ from it in little but names.
type New struct {
	Mappings []string `json:"mappings"`
	SQL      string   `json:"sql"` // of the first of them
}

// Change is one difference, with all the mappings that have it.
type Change struct {
	Mappings []string `json:"mappings"`
	Diff     string   `json:"diff"` // unified, of the first of them
	// SQL is set where the diff has marks and no SQL. It is what the changed steps are now.
	SQL string `json:"sql,omitempty"`
}

// Clean reports whether the files and the plans agree.
func (r *Report) Clean() bool { return len(r.Changes)+len(r.Missing)+len(r.Leftover) == 0 }

func folder(project *km.Project) string { return path.Join("golden", project.Context) }

// File returns the path of a mapping's golden file within the project.
func File(project *km.Project, mapping string) string {
	return path.Join(folder(project), km.FileName(strings.Split(mapping, ".")...)+".sql")
}

// Content returns what a plan's golden file should hold.
func Content(project *km.Project, p *plan.Plan) string {
	if project.KeepsWholePlans() {
		return unixText(Text(p))
	}
	return unixText(shortText(p))
}

// read returns a golden file as km wrote it, whatever an editor or git did to its line ends.
func read(project *km.Project, file string) (string, error) {
	data, err := fs.ReadFile(project.Files(), file)
	return unixText(strings.TrimPrefix(string(data), "\ufeff")), err
}

func unixText(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Verify fails, with the diff, unless a plan is what its golden file says.
func Verify(project *km.Project, p *plan.Plan) error {
	file, text := File(project, p.Name), Content(project, p)
	switch old, err := read(project, file); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the plan has no golden file " + file + "; review it and run `km golden --update`")
	case err != nil:
		return err
	case old != text:
		return errors.New("the plan differs from " + file + "; review it and run `km golden --update`\n" +
			diff(file, old, inFormOf(old, p)))
	}
	return nil
}

// inFormOf spells a plan in the form that its file has, so that a change of the golden setting hides no change of SQL.
func inFormOf(old string, p *plan.Plan) string {
	if _, marks := cutMarks(old); marks == nil {
		return unixText(Text(p))
	}
	return unixText(shortText(p))
}

func diff(file, old, text string) string {
	if old == text {
		return "The plan is the same. The file's form is not the one that golden in km.yaml asks for.\n"
	}
	return udiff.Unified("a/"+file, "b/"+file, old, text)
}

// outcome is how one mapping compares with its file.
type outcome struct {
	missing   bool
	signature string // the same in like mappings; "" where there is nothing to show
	text      string // what the file should hold
	old, now  string // the file, and the plan in the file's form
	sql       string // for a reviewer, beside the diff or in its place
	err       error
}

// Compare renders mappings and compares them with their files. With update it
// then writes the files that differ, unless any mapping has a mistake. Files
// that no mapping has are looked for, or removed, only if whole is set.
func Compare(project *km.Project, r *render.Renderer, mappings []*km.Mapping, whole, update bool) (*Report, error) {
	outcomes := make([]outcome, len(mappings))
	problems := r.Each(mappings, func(i int, p *plan.Plan) {
		text := Content(project, p)
		old, err := read(project, File(project, p.Name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if outcomes[i] = (outcome{missing: true, text: text}); !update {
				outcomes[i].sql = unixText(ownText(p))
				outcomes[i].signature = likeness(p, outcomes[i].sql)
			}
		case err != nil:
			outcomes[i].err = err
		case old != text:
			now := inFormOf(old, p)
			outcomes[i] = outcome{signature: signature(p, old, now), text: text, old: old, now: now, sql: behindMarks(p, old, now)}
		}
	})
	if err := problems.Err(); err != nil {
		return nil, err
	}
	report := &Report{Checked: len(mappings), Changes: []Change{}, Missing: []string{}, Leftover: []string{}, New: []New{}}
	changes, news, files := map[string]int{}, map[string]int{}, map[string]bool{}
	for i, o := range outcomes {
		name := mappings[i].Name
		file := File(project, name)
		files[file] = true
		if o.missing {
			report.Missing = append(report.Missing, file)
		}
		switch {
		case o.signature == "":
		case o.missing:
			like := entryFor(&report.New, news, o.signature, func() New { return New{SQL: o.sql} })
			like.Mappings = append(like.Mappings, name)
		default:
			change := entryFor(&report.Changes, changes, o.signature, func() Change {
				return Change{Diff: diff(file, o.old, o.now), SQL: o.sql}
			})
			change.Mappings = append(change.Mappings, name)
		}
		if update && o.text != "" {
			o.err = write(filepath.Join(project.Dir, file), o.text)
		}
		if o.err != nil {
			return nil, o.err
		}
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return len(b.Mappings) - len(a.Mappings) })
	if !whole {
		return report, nil
	}
	return report, report.findLeftovers(project, files, update)
}

// entryFor returns the entry of a list that stands for a signature, and adds it if there is none.
func entryFor[T any](list *[]T, places map[string]int, signature string, first func() T) *T {
	if _, known := places[signature]; !known {
		places[signature], *list = len(*list), append(*list, first())
	}
	return &(*list)[places[signature]]
}

func write(file, text string) error {
	err := os.WriteFile(file, []byte(text), 0o666)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(file), 0o777) == nil {
		err = os.WriteFile(file, []byte(text), 0o666)
	}
	return err
}

// findLeftovers removes only files that km wrote.
func (r *Report) findLeftovers(project *km.Project, wanted map[string]bool, remove bool) error {
	entries, err := fs.ReadDir(project.Files(), folder(project))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		file := path.Join(folder(project), entry.Name())
		if entry.IsDir() || path.Ext(file) != ".sql" || wanted[file] {
			continue
		}
		text, _ := read(project, file)
		if !remove {
			r.Leftover = append(r.Leftover, file)
		} else if strings.HasPrefix(text, "-- Mapping ") || strings.HasPrefix(text, "-- Procedure ") {
			r.Leftover, err = append(r.Leftover, file), errors.Join(err, os.Remove(filepath.Join(project.Dir, file)))
		}
	}
	return err
}
