package oracle

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// clause is (NAME=value) or (NAME=(…)(…)) in a connect descriptor.
type clause struct {
	name, value string
	children    []*clause
}

var errDescriptor = errors.New("the Oracle descriptor is not made of (NAME=value) clauses with matching parentheses")

func parseDescriptor(text string) (*clause, error) {
	root, rest := readClause(strings.TrimSpace(text))
	if root == nil || rest != "" {
		return nil, errDescriptor
	}
	return root, nil
}

var clauseValue = regexp.MustCompile(`^(?:"[^"]*"|[^()"])*`)

// readClause splits off the clause that text begins with, or returns nil.
func readClause(text string) (c *clause, rest string) {
	name, rest, ok := strings.Cut(text, "=")
	if !ok || !strings.HasPrefix(name, "(") || strings.ContainsAny(name[1:], "()") {
		return nil, ""
	}
	value := clauseValue.FindString(rest)
	c = &clause{name: strings.ToUpper(strings.TrimSpace(name[1:])), value: strings.TrimSpace(value)}
	for rest = rest[len(value):]; strings.HasPrefix(rest, "("); {
		var child *clause
		if child, rest = readClause(rest); child == nil {
			return nil, ""
		}
		c.children = append(c.children, child)
	}
	if rest, ok = strings.CutPrefix(rest, ")"); !ok {
		return nil, ""
	}
	return c, strings.TrimSpace(rest)
}

// all yields the clause and everything inside it.
func (c *clause) all() iter.Seq[*clause] {
	return func(yield func(*clause) bool) { c.walk(yield) }
}

func (c *clause) walk(yield func(*clause) bool) bool {
	return yield(c) && !slices.ContainsFunc(c.children, func(child *clause) bool { return !child.walk(yield) })
}

func (c *clause) keepOnly(names ...string) {
	c.children = slices.DeleteFunc(c.children, func(child *clause) bool { return !slices.Contains(names, child.name) })
}

func (c *clause) String() string {
	text := "(" + c.name + "=" + c.value
	for _, child := range c.children {
		text += child.String()
	}
	return text + ")"
}

// lookUpAlias finds an alias in tnsnames.ora, which go-ora never reads.
func lookUpAlias(tnsAdmin, alias string) (string, error) {
	if home := os.Getenv("ORACLE_HOME"); tnsAdmin == "" && home != "" {
		tnsAdmin = filepath.Join(home, "network", "admin")
	}
	if tnsAdmin == "" {
		return "", errors.New("the Oracle URL has no /service, and TNS_ADMIN is not set for finding it as an alias")
	}
	file := filepath.Join(tnsAdmin, "tnsnames.ora")
	aliases := map[string]string{}
	if err := readAliases(file, aliases, 0); err != nil {
		return "", err
	}
	alias = strings.ToUpper(alias)
	if descriptor, ok := aliases[alias]; ok {
		return descriptor, nil
	}
	// ERP finds ERP.EXAMPLE.COM, as it would with a default domain in sqlnet.ora.
	var found []string
	for name, descriptor := range aliases {
		if strings.HasPrefix(name, alias+".") {
			found = append(found, descriptor)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%s has no single entry for the alias %s", file, alias)
	}
	return found[0], nil
}

var comment = regexp.MustCompile(`(?m)#.*$`)

// maxIncludeDepth is how deeply Oracle lets IFILE nest.
const maxIncludeDepth = 4

func readAliases(file string, aliases map[string]string, depth int) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for rest := strings.TrimSpace(comment.ReplaceAllString(strings.TrimPrefix(string(content), "\ufeff"), "")); rest != ""; {
		names, value, _ := strings.Cut(rest, "=")
		names, value = strings.ToUpper(strings.TrimSpace(names)), strings.TrimSpace(value)
		if strings.HasPrefix(value, "(") {
			var entry *clause
			if entry, rest = readClause(value); entry == nil {
				return fmt.Errorf("%s: the entry %s is malformed", file, names)
			}
			for name := range strings.SplitSeq(names, ",") {
				aliases[strings.TrimSpace(name)] = entry.String()
			}
			continue
		}
		value, rest, _ = strings.Cut(value, "\n")
		if rest = strings.TrimSpace(rest); names != "IFILE" || depth == maxIncludeDepth {
			continue
		}
		included := strings.Trim(value, "\"' \t\r")
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(file), included)
		}
		if err := readAliases(included, aliases, depth+1); err != nil {
			return err
		}
	}
	return nil
}
