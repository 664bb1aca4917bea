package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"km/km"
	"km/km/dialect"
	"km/km/schema"
	"km/runner"
)

// Sync describes a copy between two databases that has no project.
type Sync struct {
	From, To                string // URLs
	FromSchema, ToSchema    string
	Dir                     string // where a relative path in a URL starts
	Tables, Exclude         []string
	Key                     []string
	Skip                    []string // COLUMN or TABLE.COLUMN
	IKM                     string
	Options                 []string // NAME=VALUE
	Create, Evolve, Keyless bool
	WorkSchema              string // on the target
	RowSecurity             bool
	Watermark, Overlap      string

	files  fstest.MapFS
	tables []string // as found, with their schemas where they were given
}

// The environment variables that hold the URLs of a Sync.
const (
	FromVariable = "KM_FROM"
	ToVariable   = "KM_TO"
)

var holdsPassword = regexp.MustCompile(`(?i)//[^@]*:.*@|password`)

// connectionEntry spells a connection for km.yaml. A URL with a password stays in the environment.
func (s *Sync) connectionEntry(url, variable, schemaName, workSchema, dir string) (string, error) {
	expanded, err := runner.Expand(url)
	d, known := dialect.OfURL(expanded)
	switch {
	case err != nil && !holdsPassword.MatchString(url):
		return "", km.Problemf(km.Pos{}, "%s", err)
	case !known:
		return "", km.Problemf(km.Pos{}, "a URL starts with oracle://, postgres:// or sqlite:")
	case d.OneWriter() && expanded == url:
		path := d.Identity(url, s.Dir)
		if path, err = filepath.Abs(path); err != nil {
			return "", err
		}
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
		url = "sqlite:" + filepath.ToSlash(path)
	case holdsPassword.MatchString(url):
		if err != nil { // the ${ is part of the password
			expanded = url
		}
		if err := os.Setenv(variable, expanded); err != nil {
			return "", km.Problemf(km.Pos{}, "the URL for %s holds a zero byte", variable)
		}
		url = "${" + variable + "}"
	}
	entry := fmt.Sprintf("{url: %s, dialect: %s", strconv.Quote(url), d)
	if schemaName != "" {
		entry += ", schema: " + strconv.Quote(schemaName)
	}
	if workSchema != "" {
		entry += ", work_schema: " + strconv.Quote(workSchema)
	}
	if s.RowSecurity && !d.IsFile() {
		entry += ", row_security: true"
	}
	return entry + "}", nil
}

// Project builds the project that the Sync stands for, as if it lay in dir.
func (s *Sync) Project(ctx context.Context, r *runner.Runner, dir string) (*km.Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	from, err := s.connectionEntry(s.From, FromVariable, s.FromSchema, "", dir)
	if err != nil {
		return nil, err
	}
	toVariable := ToVariable
	if s.To == s.From { // equal text is what makes two connections one server
		toVariable = FromVariable
	}
	to, err := s.connectionEntry(s.To, toVariable, s.ToSchema, s.WorkSchema, dir)
	if err != nil {
		return nil, err
	}
	s.files = fstest.MapFS{km.ProjectFile: {Data: fmt.Appendf(nil, "name: sync\nconnections:\n  source: %s\n  target: %s\n", from, to)}}
	bare, err := km.LoadFS(s.files, dir, km.Options{})
	if err != nil {
		return nil, err
	}
	source, target := bare.Connections.Get("source"), bare.Connections.Get("target")
	dictionary, err := findTables(ctx, r, bare, source, s.Tables, nil)
	if err != nil {
		return nil, err
	}
	skips, err := s.findSkips(ctx, r, bare)
	if err != nil {
		return nil, err
	}
	excluded := km.Matcher(s.Exclude...)
	chosen := map[schema.Name]bool{}
	for _, table := range dictionary.Tables {
		chosen[table.Name] = true
	}
	for _, table := range dictionary.Tables {
		named := slices.ContainsFunc(s.Tables, func(name string) bool {
			return !km.IsPattern(name) && strings.HasSuffix(strings.ToLower(strings.Trim(name, `"`)), strings.ToLower(table.Table))
		})
		if excluded(table.Table) || table.View && !named {
			continue
		}
		ref, file := bare.Adopt(source, table, dictionary.OwnSchema), "mappings/"+km.FileName(table.Table)+".yaml"
		into := km.TableRef{Connection: target, Table: km.Respell(table.Table, source.Dialect, target.Dialect)}
		if s.files[file] != nil {
			return nil, km.Problemf(km.Pos{}, "two source tables would go to %s", into)
		}
		text := append(s.mapping(ref, into), skips.setting(table, into)...)
		if slices.ContainsFunc(table.Heirs, func(heir schema.Name) bool { return chosen[heir] }) {
			text = append(text, "with_heirs: false\n"...)
		}
		s.files[file] = &fstest.MapFile{Data: text}
		s.tables = append(s.tables, strings.TrimPrefix(literally(ref).String(), "source."))
	}
	if err := skips.unused(); err != nil {
		return nil, err
	}
	return km.LoadFS(s.files, dir, km.Options{})
}

// literally quotes a name that would otherwise be read as a pattern.
func literally(ref km.TableRef) km.TableRef {
	if km.IsPattern(ref.Table) {
		ref.Table = `"` + ref.Table + `"`
	}
	return ref
}

func (s *Sync) mapping(source, target km.TableRef) []byte {
	if source = literally(source); target.Connection.Dialect.Fold(target.Table) != target.Table || km.IsPattern(target.Table) {
		target.Table = `"` + target.Table + `"`
	}
	text := fmt.Sprintf("source: %s\ntarget: %s\nikm: %s\n", yamlText(source.String()), yamlText(target.String()), yamlText(s.IKM))
	text += switches(map[string]bool{"create": s.Create, "evolve": s.Evolve, "keyless": s.Keyless})
	if s.Watermark != "" || s.Overlap != "" {
		text += fmt.Sprintf("watermark: {column: %s, overlap: %s}\n", yamlText(s.Watermark), yamlText(cmp.Or(s.Overlap, "0")))
	}
	var key, options []string
	for _, column := range s.Key {
		key = append(key, yamlText(strings.TrimSpace(column)))
	}
	for _, option := range s.Options {
		name, value, _ := strings.Cut(option, "=")
		options = append(options, yamlText(name)+": "+yamlText(value))
	}
	if len(key) > 0 {
		text += "key: [" + strings.Join(key, ", ") + "]\n"
	}
	if len(options) > 0 {
		text += "options: {" + strings.Join(options, ", ") + "}\n"
	}
	return []byte(text)
}

// switches spells the settings that are on.
func switches(settings map[string]bool) (text string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] {
			text += name + ": true\n"
		}
	}
	return text
}

var plainYAML = regexp.MustCompile(`^\w[\w.$-]*$`)

func yamlText(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// Save writes the project, with models for the tables that exist, into its folder.
func (s *Sync) Save(ctx context.Context, r *runner.Runner, project *km.Project) error {
	for name, file := range s.files {
		if err := WriteFile(filepath.Join(project.Dir, name), file.Data); err != nil {
			return err
		}
	}
	mappings, err := project.Mappings()
	if err != nil {
		return err
	}
	var targets []string
	for _, m := range mappings {
		if !m.Create && project.Knows(m.TargetRef) {
			targets = append(targets, strings.TrimPrefix(literally(m.TargetRef).String(), "target."))
		}
	}
	if _, err = Reverse(ctx, r, project, Reversal{Connection: "source", Patterns: s.tables}); err == nil && len(targets) > 0 {
		_, err = Reverse(ctx, r, project, Reversal{Connection: "target", Patterns: targets})
	}
	return err
}

// WithoutPlaces rewords the mistakes in a Sync's project for a user who has no files and only flags. It returns nil for any other error.
func WithoutPlaces(err error) km.Problems {
	problems, _ := errors.AsType[km.Problems](err)
	flags := strings.NewReplacer("with key: [COLUMN], or have it reloaded with keyless: true",
		"with --key, have it reloaded with --keyless, or leave it out with --exclude",
		"with key: [COLUMN]", "with --key, or leave the table out with --exclude",
		"create: true, or --create for `km sync`,", "--create")
	for i := range problems {
		problems[i].Pos, problems[i].Message = km.Pos{}, flags.Replace(problems[i].Message)
	}
	return problems.Merged()
}
