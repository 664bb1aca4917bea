package km

import (
	"encoding"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"km/internal/base/suggest"
)

// decoder fills Go values from YAML, and reports every mistake with its line.
// It decodes onto what is already there, which is how a context lies over a project.
//
// A struct's fields take these tags: yaml, the key, with ",short" on the one
// field that a bare value stands for; oneof, the allowed words; doc, a sentence.
type decoder struct {
	file     string
	budget   int
	problems Problems
}

func decodeNode[T any](file string, node *yaml.Node, target *T) Problems {
	d := decoder{file: file, budget: maxFileNodes}
	d.value(node, reflect.ValueOf(target).Elem(), "the file")
	if d.budget < 0 {
		return Problems{Problemf(Pos{file, 1}, "with its aliases spelled out, the file has more than the limit of %d values", maxFileNodes)}
	}
	return d.problems
}

func (d *decoder) pos(node *yaml.Node) Pos { return Pos{d.file, node.Line} }

func (d *decoder) value(node *yaml.Node, target reflect.Value, key string) {
	if d.budget--; d.budget < 0 {
		return
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch t := target.Addr().Interface().(type) {
	case **yaml.Node:
		*t = node
	case *Text:
		*t = d.text(node, key)
	case *Scalar:
		*t = Scalar{d.text(node, key), scalarKind(node)}
	case *Rows:
		*t = d.rows(node, key)
	case *Cell:
		*t = d.cell(node, key)
	case encoding.TextUnmarshaler:
		d.problems.Add(d.pos(node), t.UnmarshalText([]byte(d.text(node, key).Value)))
	case interface{ isMap() }:
		d.entries(node, target, key)
	default:
		d.plain(node, target, key)
	}
}

func (d *decoder) plain(node *yaml.Node, target reflect.Value, key string) {
	switch target.Kind() {
	case reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		d.value(node, target.Elem(), key)
	case reflect.String:
		target.SetString(d.text(node, key).Value)
	case reflect.Bool:
		truth, ok := parseBool(node.Value)
		if !ok {
			d.problems.Addf(d.pos(node), "%s has to be true or false", key)
		}
		target.SetBool(truth)
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(node.Value, 10, 64)
		if err != nil {
			d.problems.Addf(d.pos(node), "%s has to be a whole number", key)
		}
		target.SetInt(n)
	case reflect.Slice:
		d.list(node, target, key)
	default:
		d.fields(node, target, key)
	}
}

func parseBool(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// scalarKind takes 007 and 1e3 for text: their spelling would be lost as numbers.
func scalarKind(node *yaml.Node) ScalarKind {
	switch {
	case node.Tag == "!!bool":
		return BoolScalar
	case node.Style == 0 && plainNumber.MatchString(node.Value):
		return NumberScalar
	}
	return TextScalar
}

var pasteAsComment = regexp.MustCompile(`^#\{?[A-Z_][A-Z0-9_]*\b`)

func (d *decoder) text(node *yaml.Node, key string) Text {
	text := Text{node.Value, d.pos(node)}
	switch {
	case node.Kind != yaml.ScalarNode:
		d.problems.Addf(text.Pos, "%s has to be a single value; put quotes around text that starts with { or [, or holds a colon", key)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		text.Pos.Line++
	case node.Style == 0 && node.Value == "":
		d.problems.Addf(text.Pos, "%s has no value; put quotes around text that starts with #", key)
	case node.Style == 0 && pasteAsComment.MatchString(node.LineComment):
		d.problems.Addf(text.Pos, "YAML takes the # and what follows for a comment; put quotes around the value, or a space after the #")
	}
	return text
}

// list takes a single value for a list of one.
func (d *decoder) list(node *yaml.Node, target reflect.Value, key string) {
	items := node.Content
	if node.Kind != yaml.SequenceNode && !isBlank(node) {
		items = []*yaml.Node{node}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.value(item, target.Index(i), key)
	}
}

func isBlank(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

// pairs visits a mapping's keys and values, those of << merges first.
func (d *decoder) pairs(node *yaml.Node, key string, visit func(name, value *yaml.Node)) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.budget -= 20; d.budget < 0 || isBlank(node) {
		return
	}
	if node.Kind != yaml.MappingNode {
		d.problems.Addf(d.pos(node), "%s has to hold lines of the form name: value", key)
		return
	}
	seen := make(map[string]int, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag != "!!merge" {
			continue
		}
		merged := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			merged = pair[1].Content
		}
		for _, other := range slices.Backward(merged) {
			d.pairs(other, key, visit)
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch name := pair[0]; {
		case name.Tag == "!!merge":
		case name.Kind != yaml.ScalarNode:
			d.problems.Addf(d.pos(name), "put quotes around text that starts with {")
		case seen[name.Value] > 0:
			d.problems.Addf(d.pos(name), "%q is already on line %d", name.Value, seen[name.Value])
		default:
			seen[name.Value] = name.Line
			visit(name, pair[1])
		}
	}
}

func (d *decoder) entries(node *yaml.Node, target reflect.Value, key string) {
	const nameField, posField, valueField = 0, 1, 2
	index := map[string]int{}
	for i := range target.Len() {
		index[target.Index(i).Field(nameField).String()] = i
	}
	d.pairs(node, key, func(name, value *yaml.Node) {
		i, known := index[name.Value]
		if !known {
			i, index[name.Value] = target.Len(), target.Len()
			target.Grow(1)
			target.SetLen(i + 1)
		}
		entry := target.Index(i)
		entry.Field(nameField).SetString(name.Value)
		entry.Field(posField).Set(reflect.ValueOf(d.pos(name)))
		d.value(value, entry.Field(valueField), name.Value)
	})
}

func (d *decoder) fields(node *yaml.Node, target reflect.Value, key string) {
	fields := fieldsOf(target.Type())
	if pos := target.FieldByName("Pos"); pos.IsValid() {
		pos.Set(reflect.ValueOf(d.pos(node)))
	}
	if short := slices.IndexFunc(fields, func(f field) bool { return f.short }); short >= 0 && node.Kind != yaml.MappingNode {
		target.SetZero()
		d.value(node, target.FieldByIndex(fields[short].Index), key)
		return
	}
	d.pairs(node, key, func(name, value *yaml.Node) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == name.Value })
		if i < 0 {
			d.unknownKey(node, name, value, fields)
			return
		}
		if allowed := fields[i].allowed(); allowed != nil {
			d.checkWords(name.Value, value, allowed)
		}
		d.value(value, target.FieldByIndex(fields[i].Index), name.Value)
		if noter, ok := target.Addr().Interface().(interface{ noteStated(key string) }); ok {
			noter.noteStated(name.Value)
		}
	})
}

func (d *decoder) unknownKey(parent, name, value *yaml.Node, fields []field) {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	// What follows a comma may be the rest of a password, so it is not repeated.
	if isBlank(value) && parent.Style == yaml.FlowStyle {
		d.problems.Addf(d.pos(name), "a comma cuts a value short here; inside { }, put quotes around text that holds one")
		return
	}
	d.problems.Addf(d.pos(name), "unknown setting %q%s", name.Value, suggest.Hint(name.Value, keys))
}

func (d *decoder) checkWords(key string, node *yaml.Node, allowed []string) {
	for _, word := range append([]*yaml.Node{node}, node.Content...) {
		if word.Kind == yaml.ScalarNode && !slices.Contains(allowed, word.Value) {
			d.problems.Addf(d.pos(word), "%s cannot be %q; it is one of: %s", key, word.Value, strings.Join(allowed, ", "))
		}
	}
}

type field struct {
	reflect.StructField
	key   string
	short bool
}

func (f field) allowed() []string {
	if words := f.Tag.Get("oneof"); words != "" {
		return strings.Fields(words)
	}
	return nil
}

// fieldsOf lists the settings of a struct, with those of the structs that it embeds.
func fieldsOf(t reflect.Type) []field {
	fields := make([]field, 0, t.NumField())
	for i := range t.NumField() {
		f := t.Field(i)
		if tag := f.Tag.Get("yaml"); tag != "" {
			key, short := strings.CutSuffix(tag, ",short")
			fields = append(fields, field{f, key, short})
		} else if f.Anonymous {
			for _, inner := range fieldsOf(f.Type) {
				inner.Index = append([]int{i}, inner.Index...)
				fields = append(fields, inner)
			}
		}
	}
	return fields
}
