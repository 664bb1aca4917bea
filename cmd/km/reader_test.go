package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"km/runner/driver"
	"km/runner/sqlite"
)

// reader does what a page tells its reader to do, in one folder.
type reader struct {
	t   *testing.T
	dir string
}

func (r *reader) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// copyFrom leaves out the databases of someone who has tried the example in place.
func (r *reader) copyFrom(example string) {
	r.must(os.CopyFS(r.dir, os.DirFS(example)))
	databases, err := filepath.Glob(filepath.Join(r.dir, "*.db"))
	r.must(err)
	for _, database := range databases {
		r.must(os.Remove(database))
	}
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// follow writes each yaml block to the file that its first line names, and plays each console block.
func (r *reader) follow(page string) {
	text, err := os.ReadFile(page)
	r.must(err)
	blocks := codeBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1)
	if len(blocks) == 0 {
		r.t.Fatalf("%s has nothing to follow", page)
	}
	for _, block := range blocks {
		switch language, body := block[1], block[2]; {
		case language == "console":
			r.session(body)
		case language == "yaml" && strings.HasPrefix(body, "# "):
			name, _, _ := strings.Cut(body[2:], "\n")
			r.must(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o777))
			r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(body), 0o600))
		case language == "sh":
			r.checkUsage(body)
		case language != "yaml" && language != "": // only there to be read
		default:
			r.t.Fatalf("cannot follow this block:\n%s", block[0])
		}
	}
}

var kmCommand = regexp.MustCompile(`(?m)(?:^|\s)(km [^#>|\n]*)`)

// checkUsage makes sure that km has the commands and flags in lines that need a reader's own databases.
func (r *reader) checkUsage(text string) {
	for _, match := range kmCommand.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		if _, stderr, exit := r.run(match[1] + " --help"); exit != 0 {
			r.t.Fatalf("%s: %s", match[1], stderr)
		}
	}
}

// session runs each command after a $, and expects the lines below it, where ... stands for any lines.
// A command has to succeed, unless `echo $?` comes next and shows its exit code.
func (r *reader) session(text string) {
	const showExit = "echo $?\n"
	entries := regexp.MustCompile(`(?m)^\$ `).Split(text, -1)[1:]
	for i, entry := range entries {
		if strings.HasPrefix(entry, showExit) {
			continue
		}
		wantExit := "0"
		if i+1 < len(entries) && strings.HasPrefix(entries[i+1], showExit) {
			wantExit = strings.TrimSpace(entries[i+1][len(showExit):])
		}
		command, shown, _ := strings.Cut(entry, "\n")
		stdout, stderr, exit := r.run(command)
		pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(.*\n)*`)
		if strconv.Itoa(exit) != wantExit || !regexp.MustCompile("^"+pattern+"$").MatchString(stdout) {
			r.t.Fatalf("$ %s\nshould exit with %s and print:\n%s\nbut exits with %d and prints:\n%s\n%s", command, wantExit, shown, exit, stdout, stderr)
		}
	}
}

var commandWord = regexp.MustCompile(`"([^"]*)"|(\S+)`)

func (r *reader) run(command string) (stdout, stderr string, exit int) {
	var words []string
	for _, word := range commandWord.FindAllStringSubmatch(command, -1) {
		words = append(words, cmp.Or(word[1], word[2]))
	}
	switch {
	case words[0] == "sqlite3" && len(words) == 3:
		return r.sqlite(words[1], words[2]), "", 0
	case words[0] == "sqlite3" && len(words) == 4 && words[2] == "<":
		script, err := os.ReadFile(filepath.Join(r.dir, words[3]))
		r.must(err)
		return r.sqlite(words[1], string(script)), "", 0
	case words[0] != "km":
		r.t.Fatalf("cannot run %s", command)
	}
	var out, log strings.Builder
	km := exec.CommandContext(r.t.Context(), "km", words[1:]...)
	km.Dir, km.Stdout, km.Stderr = r.dir, &out, &log
	if err := km.Run(); km.ProcessState == nil {
		r.t.Fatal(err)
	}
	return out.String(), log.String(), km.ProcessState.ExitCode()
}

// sqlite stands in for the sqlite3 shell, which the machine may lack.
func (r *reader) sqlite(file, script string) string {
	conn, err := sqlite.Open(r.t.Context(), driver.Config{URL: "sqlite:" + file, Dir: r.dir, Create: true})
	r.must(err)
	defer conn.Close()
	var out strings.Builder
	for sql := range strings.SplitSeq(strings.TrimSpace(script), ";\n") {
		const enough = 100
		result, err := conn.Fetch(r.t.Context(), driver.Statement{SQL: sql}, enough)
		r.must(err)
		for _, row := range result.Rows {
			values := make([]string, len(row))
			for i, value := range row {
				values[i] = value.Text
			}
			out.WriteString(strings.Join(values, "|") + "\n")
		}
	}
	return out.String()
}
