package templating

import (
	"bytes"
	"errors"
	"fmt"

	"km/km"
)

// Limits on the rendering of one statement, far above what a 1,000-column table needs.
const (
	// MaxOutput is in bytes.
	MaxOutput       = 4 << 20
	maxTicks        = 200_000 // pieces of output, turns of a range, and calls of a template
	maxIncludeDepth = 50
)

var (
	// ErrTooLong is the error for more than MaxOutput.
	ErrTooLong   = errors.New("the template makes more than the limit of 4 MiB of text")
	errRunaway   = fmt.Errorf("the template runs away: it passed the limit of %d steps", maxTicks)
	errRecursion = fmt.Errorf("fragments include each other more than %d deep", maxIncludeDepth)
)

// Execute runs a template, and returns its text without the space around it. pos takes the blame for an error that has no place.
func (s *Set) Execute(t *Template, dot any, pos km.Pos) (string, error) {
	if s.depth == 0 {
		s.ticks = 0
	}
	if s.depth >= maxIncludeDepth {
		return "", km.Problem{Code: km.CodeTemplate, Message: errRecursion.Error()}
	}
	if s.Admit != nil {
		if err := s.Admit(t.helpers); err != nil {
			return "", km.Problem{Pos: pos, Code: km.CodeTemplate, Message: err.Error()}
		}
	}
	s.depth++
	defer func() { s.depth-- }()
	out := &s.outputs[s.depth-1]
	out.text, out.ticks = out.text[:0], &s.ticks
	if err := t.parsed.Execute(out, dot); err != nil {
		return "", s.locate(err, pos)
	}
	return string(bytes.TrimSpace(out.text)), nil
}

type boundedOutput struct {
	text  []byte
	ticks *int
}

func (o *boundedOutput) Write(piece []byte) (int, error) {
	switch *o.ticks++; {
	case *o.ticks > maxTicks:
		return 0, errRunaway
	case len(o.text)+len(piece) > MaxOutput:
		return 0, ErrTooLong
	case string(piece) == "<no value>", string(piece) == "<nil>":
		return 0, errors.New("the template prints something that has no value")
	}
	o.text = append(o.text, piece...)
	return len(piece), nil
}
