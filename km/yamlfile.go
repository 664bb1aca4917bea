package km

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one project file, far above what a person or `km reverse` writes.
const (
	maxFileBytes = 4 << 20
	maxFileNodes = 200_000 // with aliases spelled out
)

// readYAML decodes one file into target, strictly.
func readYAML[T any](files fs.FS, path string, target *T) Problems {
	data, err := readLimited(files, path)
	if err != nil {
		return Problems{Problemf(Pos{File: path}, "%s", err)}
	}
	return parseYAML(path, data, target)
}

func readLimited(files fs.FS, path string) ([]byte, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, 3*bytes.MinRead))
	if _, err = data.ReadFrom(io.LimitReader(file, maxFileBytes+1)); data.Len() > maxFileBytes {
		return nil, errors.New("the file is larger than the limit of 4 MiB")
	}
	return data.Bytes(), err
}

// readText reads a file that is not YAML, in UTF-8 or as its byte order mark says.
func readText(files fs.FS, path string) ([]byte, error) {
	data, err := readLimited(files, path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

func parseYAML[T any](path string, data []byte, target *T) Problems {
	var document, extra yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(data))
	switch err := parser.Decode(&document); {
	case errors.Is(err, io.EOF):
		return Problems{Problemf(Pos{path, 1}, "the file is empty")}
	case err != nil:
		return Problems{syntaxProblem(path, data, err)}
	}
	if err := parser.Decode(&extra); err == nil && extra.Content[0].Tag != "!!null" {
		return Problems{Problemf(Pos{path, extra.Line}, "a second document starts here; a file holds one")}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return Problems{syntaxProblem(path, data, err)}
	}
	return decodeNode(path, document.Content[0], target)
}

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	pastedSpace   = regexp.MustCompile(`^[ -]*(\w+:)?\x{A0}`) // in the indentation or after the key, as copied from a web page
)

// syntaxProblem adds the likely cause to the parser's message.
func syntaxProblem(path string, data []byte, err error) Problem {
	message, line := err.Error(), 1
	if match := yamlErrorLine.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = n
		}
	}
	lines := strings.Split(string(data), "\n")
	firstLine := func(from int, matches func(string) bool) bool {
		for i := max(from, 1); i <= len(lines); i++ {
			if matches(lines[i-1]) {
				line = i
				return true
			}
		}
		return false
	}
	switch {
	case strings.Contains(message, "UTF-8") && firstLine(1, func(s string) bool { return strings.ToValidUTF8(s, "") != s }):
		message = "this line is not UTF-8; save the file as UTF-8"
	case (strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")) &&
		firstLine(line, func(s string) bool { return strings.HasPrefix(strings.TrimLeft(s, " "), "\t") }):
		message = "this line is indented with a tab, and YAML takes only spaces there"
	case firstLine(1, func(s string) bool { return strings.HasPrefix(s, "```") }):
		message = "``` is Markdown and not YAML; remove these lines"
	case firstLine(1, pastedSpace.MatchString):
		message = "this line has a no-break space where YAML needs a plain one; retype its spaces"
	case strings.HasPrefix(message, "unknown anchor"): // what it names may be a password
		firstLine(1, func(s string) bool { return strings.Contains(s, "*"+strings.Split(message+"''", "'")[1]) })
		message = "YAML takes a * at the start of a value for an alias; put quotes around the value"
	default:
		message += "; text that holds {{, ${, : or # needs quotes, or a | block"
	}
	return Problemf(Pos{path, line}, "%s", message)
}
