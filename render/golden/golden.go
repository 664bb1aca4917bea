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
}

// Change is one difference, with all the mappings that have it.
type Change struct {
	Mappings []string `json:"mappings"`
	Diff     string   `json:"diff"` // unified, of the first of them
}

// Clean reports whether the files and the plans agree.
func (r *Report) Clean() bool { return len(r.Changes)+len(r.Missing)+len(r.Leftover) == 0 }

func folder(project *km.Project) string { return path.Join("golden", project.Context) }

// File returns the path of a mapping's golden file within the project.
func File(project *km.Project, mapping string) string {
	return path.Join(folder(project), km.FileName(strings.Split(mapping, ".")...)+".sql")
}

// read returns a golden file as km wrote it, whatever an editor or git did to its line ends.
func read(project *km.Project, file string) (string, error) {
	data, err := fs.ReadFile(project.Files(), file)
	return unixText(strings.TrimPrefix(string(data), "\ufeff")), err
}

func unixText(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Verify fails, with the diff, unless a plan is what its golden file says.
func Verify(project *km.Project, p *plan.Plan) error {
	file, text := File(project, p.Name), unixText(Text(p))
	switch old, err := read(project, file); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the plan has no golden file " + file + "; review it and run `km golden --update`")
	case err != nil:
		return err
	case old != text:
		return errors.New("the plan differs from " + file + "; review it and run `km golden --update`\n" + diff(file, old, text))
	}
	return nil
}

func diff(file, old, text string) string { return udiff.Unified("a/"+file, "b/"+file, old, text) }

// outcome is how one mapping compares with its file.
type outcome struct {
	missing   bool
	signature string // "" where nothing changed
	old, text string
	err       error
}

// Compare renders mappings and compares them with their files. With update it
// then writes the files that differ, unless any mapping has a mistake. Files
// that no mapping has are looked for, or removed, only if whole is set.
func Compare(project *km.Project, r *render.Renderer, mappings []*km.Mapping, whole, update bool) (*Report, error) {
	outcomes := make([]outcome, len(mappings))
	problems := r.Each(mappings, func(i int, p *plan.Plan) {
		text := unixText(Text(p))
		old, err := read(project, File(project, p.Name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			outcomes[i] = outcome{missing: true, text: text}
		case err != nil:
			outcomes[i].err = err
		case old != text:
			outcomes[i] = outcome{signature: signature(p, old, text), old: old, text: text}
		}
	})
	if err := problems.Err(); err != nil {
		return nil, err
	}
	report := &Report{Checked: len(mappings), Changes: []Change{}, Missing: []string{}, Leftover: []string{}}
	bySignature, files := map[string]int{}, map[string]bool{}
	for i, o := range outcomes {
		name := mappings[i].Name
		file := File(project, name)
		files[file] = true
		if _, known := bySignature[o.signature]; o.signature != "" && !known {
			bySignature[o.signature] = len(report.Changes)
			report.Changes = append(report.Changes, Change{Diff: diff(file, o.old, o.text)})
		}
		if o.signature != "" {
			change := &report.Changes[bySignature[o.signature]]
			change.Mappings = append(change.Mappings, name)
		} else if o.missing {
			report.Missing = append(report.Missing, file)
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
		} else if strings.HasPrefix(text, "-- Mapping ") {
			r.Leftover, err = append(r.Leftover, file), errors.Join(err, os.Remove(filepath.Join(project.Dir, file)))
		}
	}
	return err
}
