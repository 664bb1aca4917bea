package helper

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"km/internal/base/suggest"
	"km/km/dialect"
	"km/km/schema"
	"km/render/internal/resolve"
)

// selector picks columns for a list.
type selector func(s *Scope, c *resolve.Column) bool

type flag struct {
	name, doc string
	test      selector
}

func hasRole(role string) selector {
	return func(_ *Scope, c *resolve.Column) bool { return c.Rule.SCD == role }
}

func flags() []flag {
	list := []flag{
		{"UK", "in the update key", func(_ *Scope, c *resolve.Column) bool { return c.Key }},
		{"PK", "in the target's primary key", func(s *Scope, c *resolve.Column) bool {
			return slices.Contains(s.Target.PrimaryKey.Columns, c.Name)
		}},
		{"INS", "written by inserts", func(_ *Scope, c *resolve.Column) bool { return c.Insert }},
		{"UPD", "written by updates", func(_ *Scope, c *resolve.Column) bool { return c.Update }},
		{"CMP", "compared to find changes", func(_ *Scope, c *resolve.Column) bool { return c.Compare }},
		{"CIRCULAR", "in a circle of foreign keys, written only once its parent is loaded", func(_ *Scope, c *resolve.Column) bool {
			return c.Circular
		}},
		{"TRG", "computed on the target, so not in the work tables", func(_ *Scope, c *resolve.Column) bool { return c.OnTarget }},
		{"STAGED", "not TRG: it passes through the work tables", func(_ *Scope, c *resolve.Column) bool { return !c.OnTarget }},
		{"EXTRA", "staged only for an expression on the target, which has no such column", func(_ *Scope, c *resolve.Column) bool { return c.Extra }},
		{"MAP", "mapped; in a CKM, present in the table that is checked", (*Scope).isMapped},
		{"REW", "writable: not a generated column", func(_ *Scope, c *resolve.Column) bool { return c.Generated == "" }},
		{"NULL", "declared NOT NULL (ODI's meaning)", func(_ *Scope, c *resolve.Column) bool { return c.NotNull }},
		{"IDENTITY", "numbered by the database", func(_ *Scope, c *resolve.Column) bool { return c.Identity != schema.NoIdentity }},
		{"ALWAYS", "GENERATED ALWAYS AS IDENTITY", func(_ *Scope, c *resolve.Column) bool { return c.Identity == schema.IdentityAlways }},
		{"NUMBERED", "IDENTITY, or with a default that is a sequence's next number", func(_ *Scope, c *resolve.Column) bool {
			_, draws := c.Sequence()
			return draws || c.Identity != schema.NoIdentity
		}},
		{"OPAQUE", "not exactly comparable with =, such as a LOB, JSON, or text with a collation that ignores case", isOpaque},
		{"SHOWN", "among the first 500 columns, which a select list can hold both old and new", func(_ *Scope, c *resolve.Column) bool {
			return c.IsShown()
		}},
		{"TEXT", "text of any length", func(_ *Scope, c *resolve.Column) bool { return c.Type.Kind == dialect.Text }},
		{"TIME", "a date or a time", func(_ *Scope, c *resolve.Column) bool { return c.Type.Kind.IsTime() }},
		{"CONSTRAINED", "in a key or a foreign key of the target", (*Scope).isConstrained},
		{"FIXED", "computed on the target, with one value for the whole run", func(s *Scope, c *resolve.Column) bool {
			return c.IsFixed(s.Dialect)
		}},
		{"SCD_NK", "the natural key, which is the update key", func(_ *Scope, c *resolve.Column) bool { return c.Key }},
		{"SCD_SK", "a surrogate key, from a sequence or an identity", func(_ *Scope, c *resolve.Column) bool {
			return c.Draws || !c.Mapped && c.Identity != schema.NoIdentity
		}},
		{"SCD_INS", "a change adds a version (`scd: add_row`, the default)", func(_ *Scope, c *resolve.Column) bool {
			return c.Update && !c.OnTarget && c.Rule.SCD != "overwrite"
		}},
		{"SCD_UPD", "a change overwrites the current version (`scd: overwrite`)", hasRole("overwrite")},
		{"DATED", "`scd: start` with the source's own effective date", func(_ *Scope, c *resolve.Column) bool { return c.IsEffectiveDate() }},
		{"SCD_START", "`scd: start`", hasRole("start")},
		{"SCD_END", "`scd: end`", hasRole("end")},
		{"SCD_FLAG", "`scd: current`", hasRole("current")},
	}
	for n := 1; n <= 10; n++ {
		mark := fmt.Sprint("UD", n)
		list = append(list, flag{mark, "marked with `flags: [" + mark + "]`", func(_ *Scope, c *resolve.Column) bool {
			return slices.Contains(c.Rule.Flags, mark)
		}})
	}
	return list
}

func (s *Scope) isMapped(c *resolve.Column) bool {
	if s.Module == s.CKM {
		return s.Static || c.Mapped && !c.OnTarget
	}
	return c.Mapped
}

func isOpaque(_ *Scope, c *resolve.Column) bool {
	t := &c.Type
	return t.Large || t.Kind == dialect.JSON || t.Kind == dialect.Other && t.Dialect != dialect.Oracle || c.Collation != ""
}

func (s *Scope) isConstrained(c *resolve.Column) bool {
	return !c.OnTarget && (slices.ContainsFunc(s.Target.Keys(), func(k schema.Key) bool { return slices.Contains(k.Columns, c.Name) }) ||
		slices.ContainsFunc(s.Target.ForeignKeys, func(k schema.ForeignKey) bool { return slices.Contains(k.Columns, c.Name) }))
}

const maxSelectorLength = 1000

var selectorToken = regexp.MustCompile(`\w+(?:\s*=\s*1\b)?|&&|\|\||\S`)

// parseSelector reads ODI's selector grammar, in which NOT binds tighter than AND, and AND than OR.
func parseSelector(text string) (selector, error) {
	if len(text) > maxSelectorLength {
		return nil, fmt.Errorf("a selector has at most %d characters", maxSelectorLength)
	}
	p := selectorParser{tokens: selectorToken.FindAllString(strings.ToUpper(text), -1)}
	if len(p.tokens) == 0 {
		return func(*Scope, *resolve.Column) bool { return true }, nil
	}
	result := p.or()
	if len(p.tokens) > 0 {
		p.fail(fmt.Errorf("%s is not expected here", p.tokens[0]))
	}
	if p.err != nil {
		return nil, fmt.Errorf("selector %q: %w", text, p.err)
	}
	return result, nil
}

type selectorParser struct {
	tokens []string
	err    error
}

func (p *selectorParser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = nil
}

func (p *selectorParser) take(spellings ...string) bool {
	if len(p.tokens) == 0 || !slices.Contains(spellings, p.tokens[0]) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *selectorParser) or() selector {
	left := p.and()
	if !p.take("OR", "||") {
		return left
	}
	right := p.or()
	return func(s *Scope, c *resolve.Column) bool { return left(s, c) || right(s, c) }
}

func (p *selectorParser) and() selector {
	left := p.not()
	if !p.take("AND", "&&") {
		return left
	}
	right := p.and()
	return func(s *Scope, c *resolve.Column) bool { return left(s, c) && right(s, c) }
}

func (p *selectorParser) not() selector {
	switch {
	case p.take("NOT", "!"):
		inner := p.not()
		return func(s *Scope, c *resolve.Column) bool { return !inner(s, c) }
	case p.take("("):
		inner := p.or()
		if !p.take(")") {
			p.fail(errors.New("a ) is missing"))
		}
		return inner
	case len(p.tokens) == 0:
		p.fail(errors.New("it ends where a flag should follow"))
		return nil
	}
	name, _, _ := strings.Cut(p.tokens[0], "=")
	name, p.tokens = strings.TrimSpace(name), p.tokens[1:]
	var names []string
	for _, f := range flags() {
		if f.name == name {
			return f.test
		}
		names = append(names, f.name)
	}
	p.fail(fmt.Errorf("unknown flag %q%s", name, suggest.Hint(name, names)))
	return nil
}
