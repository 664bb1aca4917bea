package km

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a project's file. File is relative to the project.
type Pos struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one mistake in a project, or one warning about it.
type Problem struct {
	Pos
	Code    string `json:"code"`
	Warning bool   `json:"warning"`
	Message string `json:"message"`
	Step    string `json:"step,omitempty"`
	Mapping string `json:"mapping,omitempty"`
	Others  int    `json:"other_mappings,omitempty"` // how many more mappings have the very same problem
}

// Invalid is the code of a problem that no more particular code describes.
const Invalid = "invalid"

// Problemf makes a problem with the code Invalid.
func Problemf(pos Pos, format string, args ...any) Problem {
	return Problem{Pos: pos, Code: Invalid, Message: fmt.Sprintf(format, args...)}
}

func (p Problem) Error() string {
	var where []string
	if p.Step != "" {
		where = append(where, fmt.Sprintf("step %q", p.Step))
	}
	if p.Others > 0 {
		where = append(where, fmt.Sprintf("mapping %s and %d more", p.Mapping, p.Others))
	} else if p.Mapping != "" {
		where = append(where, "mapping "+p.Mapping)
	}
	text := p.Message
	if len(where) > 0 {
		text += " (" + strings.Join(where, ", ") + ")"
	}
	if p.File == "" {
		return text
	}
	return p.Pos.String() + ": " + text
}

// Problems is every mistake that was found, as one error.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Addf adds a problem with the code Invalid.
func (ps *Problems) Addf(pos Pos, format string, args ...any) {
	*ps = append(*ps, Problemf(pos, format, args...))
}

// Add adds the problems in err, which may be nil. One that has no place of its own gets pos.
func (ps *Problems) Add(pos Pos, err error) {
	if many, ok := errors.AsType[Problems](err); ok {
		for _, problem := range many {
			ps.Add(pos, problem)
		}
	} else if one, ok := errors.AsType[Problem](err); ok {
		one.Pos = cmp.Or(one.Pos, pos)
		*ps = append(*ps, one)
	} else if err != nil {
		ps.Addf(pos, "%s", err)
	}
}

// Err returns the problems that are not warnings, or nil.
func (ps Problems) Err() error {
	mistakes := slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Warning })
	if len(mistakes) == 0 {
		return nil
	}
	return mistakes.Merged()
}

// Merged sorts the problems by place, and folds those that differ only in their mapping.
func (ps Problems) Merged() Problems {
	var merged Problems
	index := map[Problem]int{}
	counted := map[Problem]bool{}
	for _, p := range ps {
		if counted[p] {
			continue
		}
		counted[p] = true
		key := p
		key.Mapping, key.Others = "", 0
		if i, seen := index[key]; seen {
			merged[i].Others += 1 + p.Others
			continue
		}
		index[key] = len(merged)
		merged = append(merged, p)
	}
	slices.SortStableFunc(merged, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return merged
}
